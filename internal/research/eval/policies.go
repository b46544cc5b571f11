package eval

import (
	"cmp"
	"context"
	"math"

	"roadstream/correct"
	"roadstream/rules"
)

// Policies are those that ComparePolicies tries: the paper's three, and then ours.
var Policies = [...]correct.Policy{correct.MD, correct.AP, correct.APxO, correct.Likelihood}

// PolicySweep is the frame-mAP of all labels after correction by one policy, at each of Thresholds.
type PolicySweep struct {
	Policy correct.Policy
	MAP    [len(Thresholds)]AP
}

// Best returns the threshold that does best at FrameIoUs[k], the lowest if several do, and its mAP.
func (s PolicySweep) Best(k int) (threshold, percent float64) {
	best := 0
	for i, mean := range s.MAP {
		if mean.At[k] > s.MAP[best].At[k] {
			best = i
		}
	}
	return Thresholds[best], s.MAP[best].At[k]
}

// Tied returns all the thresholds whose mAP at FrameIoUs[k] equals the best, to the two decimals that are shown.
func (s PolicySweep) Tied(k int) (thresholds []float64) {
	_, best := s.Best(k)
	for i, mean := range s.MAP {
		if math.Round(100*mean.At[k]) == math.Round(100*best) {
			thresholds = append(thresholds, Thresholds[i])
		}
	}
	return thresholds
}

// ComparePolicies corrects the boxes by each policy at each threshold, with the rules, weights and
// solver of options, and scores the outcome. It calls starting before each.
func ComparePolicies(ctx context.Context, videos []Video, options correct.Options, starting func(done, total int)) ([]PolicySweep, error) {
	options.Rules = cmp.Or(options.Rules, rules.Default())
	sweeps := make([]PolicySweep, len(Policies))
	for p, policy := range Policies {
		sweeps[p].Policy = policy
		for i, threshold := range Thresholds {
			starting(p*len(Thresholds)+i, len(Policies)*len(Thresholds))
			options.Policy, options.Threshold = policy, threshold
			corrector, err := correct.NewContext(ctx, options)
			if err != nil {
				return nil, err
			}
			aps, err := frameAP(ctx, videos, Labels(options.Rules.Vocabulary()), corrector)
			if err != nil {
				return nil, err
			}
			sweeps[p].MAP[i] = Mean(aps)
		}
	}
	return sweeps, nil
}
