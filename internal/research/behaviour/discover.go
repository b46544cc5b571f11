package behaviour

import (
	"context"
	"math"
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
func (l Learner) Discover(ctx context.Context, all, nominal []Trajectory) (d Discovery, err error) {
	rivals := nominal
	if nominal == nil {
		nominal = straightened(all)
		rivals = jitteredLike(all, nominal)
	}
	experts, heldOut := l.split(all)
	nominal, nominalHeldOut := l.split(nominal)
	_, rivalsHeldOut := l.split(rivals)

	fit, err := l.Fit(ctx, experts, nominal)
	d = Discovery{Rule: fit.Rule, Trained: len(experts), HeldOut: len(heldOut)}
	d.Fires, d.FiresOnStates = firing(fit.Rule, heldOut)
	d.NominalFires, d.NominalFiresOnStates = firing(fit.Rule, nominalHeldOut)
	// Among a few held-out paths, chance alone would pass one guess in forty.
	d.Holds = isAvoided(fit.Rule, heldOut, rivalsHeldOut, 2) && isAvoided(fit.Rule, all, rivals, 4)
	return d, err
}

// isAvoided reports whether demonstrations keep out of some states, by so many standard errors. Rare states are not enough.
func isAvoided(rule watch.Formula, experts, nominal []Trajectory, sigmas float64) bool {
	ours, ourStates := firing(rule, experts)
	theirs, theirStates := firing(rule, nominal)
	pooled := (ours + theirs) / 2
	standardError := math.Sqrt(pooled * (1 - pooled) * (1/float64(len(experts)) + 1/float64(len(nominal))))
	return theirStates > 2*ourStates && theirs >= 2*ours && theirs-ours >= sigmas*standardError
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

// jitteredLike gives each line the jitter of its path: how far a state is from the mean of the five around it.
// Otherwise a speck that exact lines all hit, and that noisy walkers often miss, would seem to be avoided.
func jitteredLike(paths, lines []Trajectory) (jittered []Trajectory) {
	for n, path := range paths {
		line := make(Trajectory, len(path))
		for i, state := range path {
			radius := min(2, i, len(path)-1-i)
			line[i] = slices.Clone(lines[n][i])
			for _, near := range path[i-radius : i+radius+1] {
				for k := range near {
					line[i][k] += (state[k] - near[k]) / float64(2*radius+1)
				}
			}
		}
		jittered = append(jittered, line)
	}
	return jittered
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
