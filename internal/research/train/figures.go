package train

import (
	"context"
	"math"
	"slices"

	"roadstream/correct"
	"roadstream/internal/perception/nn/mlp"
	"roadstream/internal/research/eval"
	"roadstream/rules"
)

// The most examples that are scored after each epoch, and at the end.
const (
	epochSample = 5_000
	finalSample = 100_000
)

type scored struct {
	scores [rules.NumLabels]float32
	truth  truth
}

// score takes examples at even steps, if there are too many.
func score(nets []mlp.Net, sets []*store, most int) (all []scored, err error) {
	every := (total(sets) + most - 1) / most
	for i, set := range sets {
		features := make([]float32, nets[i][0].Weight.Rows)
		for index := 0; index < set.count; index += every {
			var s scored
			s.truth, err = set.read(index, features)
			if err != nil {
				return nil, err
			}
			for label, logit := range nets[i].Apply(features)[:rules.NumLabels] {
				s.scores[label] = mlp.Sigmoid(logit)
			}
			all = append(all, s)
		}
	}
	return all, nil
}

// Figures say how well a head labels held-out examples. All but the counts are in percent.
type Figures struct {
	Examples     int            `json:"examples"`
	MAP          float64        `json:"map"`           // over the learned labels that occur
	CorrectedMAP float64        `json:"corrected_map"` // after correction by the default policy
	Violations   float64        `json:"violations"`    // of the true boxes' predictions, those that break a requirement
	Labels       []LabelFigures `json:"labels"`
}

// LabelFigures are one label's, at a threshold of 0.5.
type LabelFigures struct {
	Label     string  `json:"label"`
	True      int     `json:"true"`
	AP        float64 `json:"ap"`
	Precision float64 `json:"precision"`
	Recall    float64 `json:"recall"`
	F1        float64 `json:"f1"`
}

type evaluator struct {
	head      Head
	clauses   [][]rules.Literal // those that mention no unscored label
	corrector *correct.Corrector
}

func newEvaluator(ctx context.Context, head Head, requirements *rules.Rules) (e *evaluator, err error) {
	e = &evaluator{head: head}
	for _, clause := range requirements.Clauses() {
		literals := clause.Literals()
		unscored := func(l rules.Literal) bool {
			return l.Label >= rules.NumLabels || !head.learned(l.Label) && !head.isInput(l.Label)
		}
		if !slices.ContainsFunc(literals, unscored) && slices.ContainsFunc(literals, func(l rules.Literal) bool { return head.learned(l.Label) }) {
			e.clauses = append(e.clauses, literals)
		}
	}
	e.corrector, err = correct.NewContext(ctx, correct.Options{Rules: requirements})
	return e, err
}

// figures changes the scores.
func (e *evaluator) figures(ctx context.Context, all []scored) (Figures, error) {
	positives, breaking := 0, 0
	for i := range all {
		s := &all[i]
		for label := range s.scores {
			if e.head.isInput(label) {
				s.scores[label] = float32(s.truth >> label & 1)
			} else if !e.head.scoresLabel(s.truth, label) {
				s.scores[label] = float32(math.NaN())
			}
		}
		if s.truth.positive() {
			positives, breaking = positives+1, breaking+min(len(e.corrector.Broken(s.scores[:])), 1)
		}
	}
	f := Figures{Examples: len(all), Violations: percent(breaking, positives)}
	f.Labels, f.MAP = e.byLabel(all)
	for i := range all {
		result, err := e.corrector.CorrectContext(ctx, all[i].scores[:])
		if err != nil {
			return f, err
		}
		e.corrector.Apply(all[i].scores[:], result)
	}
	_, f.CorrectedMAP = e.byLabel(all)
	return f, nil
}

func (e *evaluator) byLabel(all []scored) (labels []LabelFigures, meanAP float64) {
	for label := range rules.NumLabels {
		if !e.head.learned(label) {
			continue
		}
		var truths, said, right int
		for i := range all {
			is, says := int(all[i].truth>>label&1), all[i].scores[label] > 0.5
			truths += is
			if says {
				said, right = said+1, right+is
			}
		}
		if truths > 0 {
			ap := eval.RankingAP(len(all), func(i int) (float32, bool) {
				if !e.head.scoresLabel(all[i].truth, label) {
					return 0, all[i].truth.has(label)
				}
				return all[i].scores[label], all[i].truth.has(label)
			})
			labels = append(labels, LabelFigures{rules.Name(label), truths, ap, percent(right, said), percent(right, truths), percent(2*right, said+truths)})
			meanAP += ap
		}
	}
	return labels, meanAP / float64(max(len(labels), 1))
}

func percent(part, whole int) float64 { return 100 * float64(part) / float64(max(whole, 1)) }
