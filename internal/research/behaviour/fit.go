package behaviour

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"

	"roadstream/internal/watch"
)

// The methods.
const (
	Network = "network"
	Box     = "box"
)

// Effort is how long each part trains.
type Effort struct{ NominalRounds, ExpertRounds, AutoencoderSteps, RuleSteps, Restarts int }

// Full is the effort behind the documented figures.
var Full = Effort{NominalRounds: 30, ExpertRounds: 100, AutoencoderSteps: 7_000, RuleSteps: 20_000, Restarts: 4}

// Learner finds rules.
type Learner struct {
	Method   string
	Seed     uint64
	Effort   Effort
	Progress Progress
}

// Fit is a learned rule.
type Fit struct {
	Rule watch.Formula // empty if there is none
	// Agreement is the share of probes on which the rule, as printed, says what the network does.
	Agreement float64
}

// Fit returns a rule for the states that nominal agents visit and experts do not.
func (l Learner) Fit(ctx context.Context, experts, nominal []Trajectory) (fit Fit, err error) {
	expertStates, nominalStates := slices.Concat(experts...), slices.Concat(nominal...)
	all := slices.Concat(expertStates, nominalStates)
	scale := scalingOf(all)
	if l.Method == Box {
		scaled := func(paths []Trajectory) (standard []Trajectory) {
			for _, path := range paths {
				standard = append(standard, scale.apply(path))
			}
			return standard
		}
		return Fit{scale.undo(searchBox(ctx, scaled(experts), scaled(nominal))), 1}, ctx.Err()
	}
	if len(all[0]) < 2 {
		return fit, errors.New("the network needs two features or more; use --method box")
	}
	random, standard := rand.New(rand.NewPCG(l.Seed, 3)), scale.apply(all)
	l.Progress("training the autoencoder", 0, 1)
	coder, err := trainAutoencoder(ctx, random, standard[:len(expertStates)], l.Effort.AutoencoderSteps)
	if err != nil {
		return fit, err
	}
	byLabel := label(coder, standard)
	if len(byLabel[1]) == 0 {
		return Fit{nil, 1}, nil
	}
	exact, simple := l.bestNetwork(ctx, byLabel, probesFor(random, standard))
	says := func(l watch.Literal) bool {
		return slices.ContainsFunc(l.Weights, func(w float64) bool { return w != 0 })
	}
	if slices.ContainsFunc(simple, func(c []watch.Literal) bool { return !slices.ContainsFunc(c, says) }) {
		return Fit{nil, 1}, ctx.Err() // forbidding everything is no rule
	}
	for i := range simple {
		simple[i] = slices.DeleteFunc(simple[i], func(l watch.Literal) bool { return !says(l) })
	}
	fit.Rule = scale.undo(simple)
	fresh := probesFor(random, all)
	for i, z := range scale.apply(fresh) {
		if exact.Holds(z) == fit.Rule.Holds(fresh[i]) {
			fit.Agreement += 1 / float64(len(fresh))
		}
	}
	return fit, ctx.Err()
}

// label parts states into those that the autoencoder rebuilds well, and those that it does not.
func label(coder autoencoder, states []State) (byLabel [2][]State) {
	misses := make([]float64, len(states))
	for i, s := range states {
		misses[i] = coder.squaredError(s)
	}
	cut := otsu(misses)
	for i, s := range states {
		if misses[i] > cut {
			byLabel[1] = append(byLabel[1], s)
		} else {
			byLabel[0] = append(byLabel[0], s)
		}
	}
	return byLabel
}

// bestNetwork trains several, and returns the formula that fits the labels best once cold, and its simple form.
// Each weight of that has a price, since most of a region is extrapolated.
func (l Learner) bestNetwork(ctx context.Context, byLabel [2][]State, probes []State) (best, simplest watch.Formula) {
	formulas := make([]watch.Formula, l.Effort.Restarts)
	var training sync.WaitGroup
	var steps atomic.Int64
	for i := range formulas {
		training.Go(func() {
			formulas[i] = trainRuleNetwork(ctx, rand.New(rand.NewPCG(l.Seed, uint64(10+i))), byLabel, l.Effort.RuleSteps, func() {
				l.Progress("training the rule network", int(steps.Add(1)), len(formulas)*l.Effort.RuleSteps)
			}).formula()
		})
	}
	training.Wait()
	least := math.Inf(1)
	for _, f := range formulas {
		simple, loss := simplify(f, probes), share(byLabel[0], f.Holds)+1-share(byLabel[1], f.Holds)
		for _, literal := range slices.Concat(simple...) {
			for _, weight := range literal.Weights {
				if weight != 0 {
					loss += boundPrice
				}
			}
		}
		if loss < least {
			best, simplest, least = f, simple, loss
		}
	}
	return best, simplest
}
