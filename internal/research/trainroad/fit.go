//go:build cgo

package main

import (
	"log"
	"math"
	"math/rand/v2"

	"gorgonia.org/tensor"

	"roadstream/internal/perception/model/checkpoint"
	"roadstream/internal/perception/model/roadway"
	"roadstream/internal/perception/nn/learn"
	"roadstream/internal/perception/nn/mlp"
)

const (
	batch      = 4  // examples
	hidden     = 32 // channels
	neighbours = 9  // with the patch itself
	firstRate  = 3e-3
	dropout    = 0.25 // of the features, so that the head leans on none that is particular to these streets
)

// fit trains the head that package roadway runs.
func fit(examples []example, random *rand.Rand) checkpoint.Weights {
	patches := rows * columns
	narrow, rest := mlp.New(random, roadway.Features, hidden), mlp.New(random, neighbours*hidden, hidden, cellsPerPatch)
	features := mlp.Zeros(batch*patches, roadway.Features)
	var current []example
	g := learn.NewGraph()
	logits := g.Net(rest, withNeighbours(learn.Rectify(g.Net(narrow, g.Input(features)))))
	trainer := g.Minimise(learn.Sum(learn.RowLoss(logits, func(row int, logits, slopes []float32) (loss float64) {
		e, first := current[row/patches], row%patches*cellsPerPatch
		for i, logit := range logits {
			p, truth, weight := mlp.Sigmoid(logit), e.road[first+i], e.weight[first+i]/cellsPerPatch
			slopes[i] = weight * (p - truth)
			loss += float64(weight) * (float64(max(logit, 0)-logit*truth) - math.Log(float64(max(p, 1-p))))
		}
		return loss
	})))
	steps := len(examples) / batch
	for epoch := range *epochs {
		random.Shuffle(len(examples), func(i, j int) { examples[i], examples[j] = examples[j], examples[i] })
		var loss float32
		for step := range steps {
			current = examples[step*batch:][:batch]
			for i, e := range current {
				dropSome(features.Data[i*len(e.features):], e.features, random)
			}
			loss += trainer.Step(firstRate * (1 - float64(trainer.Steps)/float64(*epochs*steps)))
		}
		log.Printf("epoch %d: loss %.4f", epoch+1, loss/float32(steps))
	}
	weights := checkpoint.Weights{}
	put := func(name string, layer mlp.Layer, shape ...int) {
		weights[name+".weight"] = checkpoint.Tensor{Shape: shape, Data: layer.Weight.Data}
		weights[name+".bias"] = checkpoint.Tensor{Shape: []int{layer.Bias.Columns}, Data: layer.Bias.Data}
	}
	put("narrow", narrow[0], roadway.Features, hidden)
	put("mix", rest[0], 3, 3, hidden, hidden)
	put("answer", rest[1], 1, 1, hidden, cellsPerPatch)
	return weights
}

// dropSome copies an example's features, less the same few in every patch.
func dropSome(to, from []float32, random *rand.Rand) {
	var factors [roadway.Features]float32
	for i := range factors {
		if random.Float64() > dropout {
			factors[i] = 1 / (1 - dropout)
		}
	}
	for i, x := range from {
		to[i] = x * factors[i%roadway.Features]
	}
}

// withNeighbours puts beside each patch those around it, so that a dense layer after it is a 3×3 convolution.
func withNeighbours(x learn.Node) learn.Node {
	each := func(visit func(to, from int)) {
		for patch := range batch * rows * columns {
			for k := range neighbours {
				down, across := k/3-1, k%3-1
				if row, column := patch/columns%rows+down, patch%columns+across; row >= 0 && row < rows && column >= 0 && column < columns {
					visit((patch*neighbours+k)*hidden, (patch+down*columns+across)*hidden)
				}
			}
		}
	}
	return learn.Custom(tensor.Shape{batch * rows * columns, neighbours * hidden}, func(out []float32, in [][]float32) {
		each(func(to, from int) { copy(out[to:][:hidden], in[0][from:]) })
	}, func(slopes []float32, _ int, _ [][]float32, above []float32) {
		each(func(to, from int) {
			for i, slope := range above[to:][:hidden] {
				slopes[from+i] += slope
			}
		})
	}, x)
}
