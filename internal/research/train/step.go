package train

import (
	"roadstream/internal/perception/nn/learn"
	"roadstream/internal/perception/nn/mlp"
	"roadstream/rules"
)

// step is one net's loss on a batch.
type step struct {
	*learn.Trainer
	head                     Head
	features, signs, weights mlp.Matrix
	free, known              mlp.Matrix // a label's score is its sigmoid × free + known
	emphasis                 mlp.Matrix // on each example's breach of each clause
	alpha                    float64
}

func newStep(net mlp.Net, head Head, clauses [][]rules.Literal, o Options) *step {
	outputs := func() mlp.Matrix { return mlp.Zeros(batchSize, net[len(net)-1].Bias.Columns) }
	s := &step{
		head: head, features: mlp.Zeros(batchSize, net[0].Weight.Rows), alpha: o.Alpha,
		signs: outputs(), weights: outputs(), free: outputs(), known: outputs(), emphasis: mlp.Zeros(batchSize, len(clauses)),
	}
	g := learn.NewGraph()
	logits := g.Net(net, g.Input(s.features))
	loss := learn.Focal(logits, g.Input(s.signs), g.Input(s.weights))
	if o.Alpha > 0 && len(clauses) > 0 {
		scores := learn.Add(learn.Times(learn.Sigmoid(logits), g.Input(s.free)), g.Input(s.known))
		loss = learn.Add(loss, learn.Sum(learn.Times(o.TNorm.Breach(scores, clauses), g.Input(s.emphasis))))
	}
	s.Trainer = g.Minimise(loss)
	return s
}

// load fills the batch. Rows that are left over weigh nothing.
func (s *step) load(set *store, batch []int) error {
	clear(s.weights.Data)
	clear(s.emphasis.Data)
	truths, positives := make([]truth, len(batch)), 0
	for row, index := range batch {
		var err error
		truths[row], err = set.read(index, s.features.Row(row))
		if err != nil {
			return err
		}
		if truths[row].positive() {
			positives++
		}
	}
	for row, truth := range truths {
		for column := range s.signs.Columns {
			sign, weight, free, known := float32(1), float32(1-learn.FocalAlpha), float32(1), float32(0)
			if truth.has(column) {
				sign, weight = -1, learn.FocalAlpha
			}
			if !s.head.learned(column) {
				weight, free, known = 0, 0, (1-sign)/2
			}
			at := row*s.signs.Columns + column
			s.signs.Data[at], s.weights.Data[at], s.free.Data[at], s.known.Data[at] = sign, weight/float32(max(positives, 1)), free, known
		}
		if truth.positive() { // background has no labels, which would itself break two requirements
			for clause := range s.emphasis.Columns {
				s.emphasis.Row(row)[clause] = float32(s.alpha / float64(positives*s.emphasis.Columns))
			}
		}
	}
	return nil
}
