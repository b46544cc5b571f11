// Package train fits a head on frozen features, under the focal loss and ROAD-R's constrained loss.
// docs/research.md describes it.
package train

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"roadstream/internal/formats/road"
	"roadstream/internal/perception/model/checkpoint"
	"roadstream/internal/perception/nn/learn"
	"roadstream/internal/perception/nn/mlp"
	"roadstream/rules"
)

// Options say how to train. All but the funcs must be unchanged for a run to resume.
type Options struct {
	TNorm  learn.TNorm
	Alpha  float64
	Rules  *rules.Rules
	Epochs int
	Rate   float64
	Seed   uint64
	State  string // a folder for the examples and the last epoch

	Progress func(what string, done, total int)
	Epoch    func(number int, loss float64, validation Figures)
}

// Videos are a dataset's, by their use. Test may be empty.
type Videos struct{ Train, Validation, Test []*road.Video }

// Head is what is trained: one or more nets, each with its own examples.
type Head interface {
	// nets returns them untrained. Column i of each output is label i; one more is agentness.
	nets(random *rand.Rand) []mlp.Net
	// learned reports whether an output is trained. The other labels are left out of the constrained loss, unless given.
	learned(column int) bool
	// scoresLabel reports whether the head, in use, would score a label for such a box.
	scoresLabel(t truth, label int) bool
	// isInput reports whether a label is an input, and so is known.
	isInput(label int) bool
	// extract passes on a video's examples.
	extract(ctx context.Context, video *road.Video, use int, random *rand.Rand, add func(net int, e example) error) error
	// finish returns the checkpoint. It may adjust the nets to the validation examples, which it can have scored.
	finish(nets []mlp.Net, validation func() ([]scored, error)) (checkpoint.Weights, error)
}

// Result is a trained head.
type Result struct {
	Weights    checkpoint.Weights `json:"-"`
	Clauses    int                `json:"clauses"` // those in the constrained loss
	Validation *Figures           `json:"validation"`
	Test       *Figures           `json:"test,omitempty"`
	ExactTest  *Figures           `json:"test_without_jitter,omitempty"`
}

const batchSize = 128

// Run trains a head, or carries on with what an earlier run left in the state folder.
func Run(ctx context.Context, head Head, videos Videos, o Options) (*Result, error) {
	nets := head.nets(rand.New(rand.NewPCG(o.Seed, 0)))
	sets, err := gather(ctx, head, nets, videos, o)
	defer closeSets(sets)
	if err != nil {
		return nil, err
	}
	if total(sets[forTraining]) == 0 || total(sets[forValidation]) == 0 {
		return nil, errors.New("the videos for training, or those for validation, give no examples")
	}
	evaluator, err := newEvaluator(ctx, head, o.Rules)
	if err != nil {
		return nil, err
	}
	steps := make([]*step, len(nets))
	for i, net := range nets {
		steps[i] = newStep(net, head, evaluator.clauses, o)
	}
	done, err := restore(o.State, nets, steps)
	if err != nil {
		return nil, err
	}
	for epoch := done + 1; epoch <= o.Epochs; epoch++ {
		loss, err := runEpoch(ctx, steps, sets[forTraining], epoch, o)
		if err != nil {
			return nil, err
		}
		scores, err := score(nets, sets[forValidation], epochSample)
		if err := errors.Join(err, save(o.State, epoch, nets, steps)); err != nil {
			return nil, err
		}
		figures, err := evaluator.figures(ctx, scores)
		if err != nil {
			return nil, err
		}
		o.Epoch(epoch, loss, figures)
	}

	result := &Result{Clauses: len(evaluator.clauses)}
	result.Weights, err = head.finish(nets, func() ([]scored, error) { return score(nets, sets[forValidation], finalSample) })
	if err != nil {
		return nil, err
	}
	for use, figures := range map[int]**Figures{forValidation: &result.Validation, forTest: &result.Test, forExactTest: &result.ExactTest} {
		scores, err := score(nets, sets[use], finalSample)
		if err != nil {
			return nil, err
		}
		if len(scores) > 0 {
			measured, err := evaluator.figures(ctx, scores)
			if err != nil {
				return nil, err
			}
			*figures = &measured
		}
	}
	return result, nil
}

// runEpoch cuts the rate tenfold after 60% and 83% of the epochs, as the paper does.
func runEpoch(ctx context.Context, steps []*step, sets []*store, epoch int, o Options) (meanLoss float64, err error) {
	random, rate := rand.New(rand.NewPCG(o.Seed, uint64(epoch))), o.Rate
	for _, cut := range []int{18, 25} {
		if (epoch-1)*30 >= cut*o.Epochs {
			rate /= 10
		}
	}
	seen := 0
	for i, set := range sets {
		for batch := range slices.Chunk(random.Perm(set.count), batchSize) {
			if err := errors.Join(steps[i].load(set, batch), ctx.Err()); err != nil {
				return 0, err
			}
			meanLoss += float64(steps[i].Step(rate)) * float64(len(batch)) / float64(total(sets))
			if math.IsNaN(meanLoss) || math.IsInf(meanLoss, 0) {
				return 0, fmt.Errorf("the loss is not finite in epoch %d; lower --rate or --alpha", epoch)
			}
			seen += len(batch)
			o.Progress(fmt.Sprintf("epoch %d of %d", epoch, o.Epochs), seen, total(sets))
		}
	}
	return meanLoss, nil
}
