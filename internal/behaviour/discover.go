package behaviour

import (
	"context"
	"math/rand/v2"
	"slices"

	"roadstream/internal/watch"
)

// Discovery is what a user's demonstrations show.
type Discovery struct {
	Rule  watch.Formula // the best that was found, if any
	Holds bool          // on the held-out demonstrations too

	Trained, HeldOut int
	// The shares of held-out trajectories, and of their states, on which the rule fires.
	Fires, FiresOnStates, NominalFires, NominalFiresOnStates float64
}

// Discover learns from three quarters of the demonstrations, and tries the rule on the rest. Without
// nominal trajectories, each demonstration's is the straight line from its start to its end.
func (l Learner) Discover(ctx context.Context, experts, nominal []Trajectory) (d Discovery, err error) {
	experts, heldOut := l.split(experts)
	nominalHeldOut := straightened(heldOut)
	if nominal == nil {
		nominal = straightened(experts)
	} else {
		nominal, nominalHeldOut = l.split(nominal)
	}
	fit, err := l.Fit(ctx, experts, nominal)
	// The best box by states may take in the few where everyone starts, and would then flag everyone.
	for weight := 4 * expertWeight; l.Method == Box && err == nil && weight <= 512 && flagsTooMany(fit.Rule, experts, nominal); weight *= 4 {
		if stricter, _ := l.fit(ctx, experts, nominal, weight); len(stricter.Rule) > 0 {
			fit = stricter
		}
	}
	d = Discovery{Rule: fit.Rule, Trained: len(experts), HeldOut: len(heldOut)}
	d.Fires, d.FiresOnStates = firing(fit.Rule, heldOut)
	d.NominalFires, d.NominalFiresOnStates = firing(fit.Rule, nominalHeldOut)
	// A rule is states that demonstrations avoid, not merely rare ones.
	d.Holds = d.NominalFiresOnStates-expertWeight*d.FiresOnStates > boundPrice && d.NominalFires >= expertWeight*d.Fires
	return d, err
}

// flagsTooMany allows for a third of the demonstrations to break the rule.
func flagsTooMany(rule watch.Formula, experts, nominal []Trajectory) bool {
	ofExperts, _ := firing(rule, experts)
	ofNominal, _ := firing(rule, nominal)
	return 3*ofExperts > ofNominal
}

func (l Learner) split(paths []Trajectory) (most, rest []Trajectory) {
	paths = slices.Clone(paths)
	rand.New(rand.NewPCG(l.Seed, 4)).Shuffle(len(paths), func(i, j int) { paths[i], paths[j] = paths[j], paths[i] })
	return paths[len(paths)/4:], paths[:len(paths)/4]
}

func straightened(paths []Trajectory) (lines []Trajectory) {
	for _, path := range paths {
		line, first, last := make(Trajectory, len(path)), path[0], path[len(path)-1]
		for i := range line {
			for k := range first {
				line[i] = append(line[i], first[k]+(last[k]-first[k])*float64(i)/float64(len(path)-1))
			}
		}
		lines = append(lines, line)
	}
	return lines
}

func firing(rule watch.Formula, paths []Trajectory) (ofPaths, ofStates float64) {
	fired := 0
	for _, path := range paths {
		if slices.ContainsFunc(path, rule.Holds) {
			fired++
		}
	}
	return float64(fired) / float64(len(paths)), share(slices.Concat(paths...), rule.Holds)
}
