package behaviour

import (
	"context"
	"math"
	"math/rand/v2"

	"roadstream/internal/perception/nn/learn"
	"roadstream/internal/perception/nn/mlp"
	"roadstream/internal/watch"
)

const (
	literals     = 10
	conjunctions = 25
	sparsity     = 0.001 // λ
	coldest      = 1e-4
)

// ruleNetwork is the relational rule network of Kusters et al. (2022). As it cools, it becomes a formula.
type ruleNetwork struct {
	literals mlp.Layer
	and, or  mlp.Matrix // the logits of the gates
}

// trainRuleNetwork draws half of each batch from the allowed states, and half from the forbidden.
func trainRuleNetwork(ctx context.Context, random *rand.Rand, byLabel [2][]State, steps int, tick func()) ruleNetwork {
	features := len(byLabel[0][0])
	n := ruleNetwork{mlp.New(random, features, literals)[0], mlp.Zeros(literals, conjunctions), mlp.Zeros(1, conjunctions)}
	for _, gates := range [][]float32{n.and.Data, n.or.Data} {
		for i := range gates {
			gates[i] = float32(random.NormFloat64())
		}
	}
	inputs, temperature := mlp.Zeros(batch, features), float32(1)
	cooled := func(x float32) (float32, float32) {
		y := mlp.Sigmoid(min(max(x/temperature, -30), 30))
		return y, y * (1 - y) / temperature
	}
	g := learn.NewGraph()
	weights := g.Parameter(n.literals.Weight)
	// σ(−z) is 1 − l, which is what a conjunction adds up.
	unmet := learn.Map(learn.AddRow(learn.MatMul(g.Input(inputs), weights), g.Parameter(n.literals.Bias)), func(x float32) (float32, float32) {
		y, slope := cooled(-x)
		return y, -slope
	})
	and, or := learn.Map(g.Parameter(n.and), cooled), learn.Map(g.Parameter(n.or), cooled)
	met := learn.Map(learn.MatMul(unmet, and), func(x float32) (float32, float32) {
		if x >= 1 {
			return 0, 0
		}
		return 1 - x, -1
	})
	squaredError := learn.RowLoss(learn.Times(met, learn.AddRow(g.Input(mlp.Zeros(batch, conjunctions)), or)), func(row int, terms, slopes []float32) float64 {
		var sum float32
		for _, term := range terms {
			sum += term
		}
		off := min(sum, 1) - float32(row%2)
		for k := 0; k < len(slopes) && sum < 1; k++ {
			slopes[k] = 2 * off
		}
		return float64(off * off)
	})
	size := learn.Map(weights, func(w float32) (float32, float32) {
		sign := float32(math.Copysign(1, float64(w)))
		return sign * w, sign
	})
	penalty := learn.Add(learn.Scale(learn.Add(learn.Sum(and), learn.Sum(or)), 1.0/conjunctions), learn.Sum(size))
	trainer := g.Minimise(learn.Add(learn.Sum(squaredError), learn.Scale(penalty, sparsity)))
	trainer.MaxNorm = 1
	for step := 0; step < steps && ctx.Err() == nil; step++ {
		temperature = float32(math.Pow(coldest, float64(step)/float64(steps-1)))
		for row := range batch {
			states := byLabel[row%2]
			copy(inputs.Row(row), narrow(states[random.IntN(len(states))]))
		}
		// The weights shrink with the temperature, so in the end a step of 0.001 would be larger than they are.
		trainer.Step(0.001 * min(1, 20*float64(temperature)))
		tick()
	}
	return n
}

// formula is the network at a temperature of zero.
func (n ruleNetwork) formula() (f watch.Formula) {
	for j, open := range n.or.Data {
		if open <= 0 {
			continue
		}
		conjunction := []watch.Literal{}
		for i := range literals {
			if n.and.Row(i)[j] > 0 {
				l := watch.Literal{Bound: -float64(n.literals.Bias.Data[i])}
				for k := range n.literals.Weight.Rows {
					l.Weights = append(l.Weights, float64(n.literals.Weight.Row(k)[i]))
				}
				conjunction = append(conjunction, l)
			}
		}
		f = append(f, conjunction)
	}
	return f
}
