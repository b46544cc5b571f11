package eval

import (
	"context"
	"math/bits"
	"slices"

	"roadstream/rules"
)

// Thresholds are the values of θ at which ROAD-R reports.
var Thresholds = [...]float64{0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9}

// Violations counts the requirements that boxes break, when a label is predicted by a score over Threshold.
type Violations struct {
	Threshold float64
	Boxes     int
	Breaking  int   // boxes that break any requirement
	ByRule    []int // for each requirement, the boxes that break it

	Background         int // boxes with no score over Threshold, which correction leaves alone
	BreakingBackground int
}

// PercentOfPredictions is the share of boxes that break a requirement.
func (v Violations) PercentOfPredictions() float64 { return 100 * ratio(v.Breaking, v.Boxes) }

// PercentOfBackground is the share of boxes that have no label.
func (v Violations) PercentOfBackground() float64 { return 100 * ratio(v.Background, v.Boxes) }

// PercentOfLabelled is the share that break a requirement, among the boxes that have a label.
func (v Violations) PercentOfLabelled() float64 {
	return 100 * ratio(v.Breaking-v.BreakingBackground, v.Boxes-v.Background)
}

// MeanPerPrediction is the mean number of requirements that a box breaks.
func (v Violations) MeanPerPrediction() float64 {
	broken := 0
	for _, count := range v.ByRule {
		broken += count
	}
	return ratio(broken, v.Boxes)
}

// PercentOfRequirements is the share of requirements that some box breaks.
func (v Violations) PercentOfRequirements() float64 {
	ever := 0
	for _, count := range v.ByRule {
		ever += min(count, 1)
	}
	return 100 * ratio(ever, len(v.ByRule))
}

func ratio(part, whole int) float64 { return float64(part) / float64(max(whole, 1)) }

// CountViolations looks at every box, background and unannotated frames included, at each threshold.
// As in package correct, a requirement that mentions an unscored label is not broken.
func CountViolations(ctx context.Context, videos []Video, requirements *rules.Rules, thresholds ...float64) ([]Violations, error) {
	clauses := make([][]rules.Literal, requirements.Len())
	for i, clause := range requirements.Clauses() {
		clauses[i] = clause.Literals()
	}
	return inParallel(ctx, len(thresholds), func(i int) (Violations, error) {
		v := Violations{Threshold: thresholds[i], ByRule: make([]int, len(clauses))}
		for _, video := range videos {
			for _, frame := range video.Frames {
				for boxes := range slices.Chunk(frame.Boxes, 64) {
					v.add(boxes, clauses)
				}
			}
			if err := ctx.Err(); err != nil {
				return v, err
			}
		}
		return v, nil
	})
}

// add checks up to 64 boxes at once. Each uint64 is a set of them, with box i in bit i.
func (v *Violations) add(boxes []Box, clauses [][]rules.Literal) {
	var on, off [rules.MaxLabels]uint64 // a box is in neither for an unscored label
	var labelled, breaking uint64
	for i, box := range boxes {
		for label, score := range box.Scores {
			if score > float32(v.Threshold) {
				on[label] |= 1 << i
				labelled |= 1 << i
			} else if score >= 0 {
				off[label] |= 1 << i
			}
		}
	}
	for rule, literals := range clauses {
		broken := uint64(1)<<len(boxes) - 1
		for _, literal := range literals {
			if literal.Negated {
				broken &= on[literal.Label]
			} else {
				broken &= off[literal.Label]
			}
		}
		breaking |= broken
		v.ByRule[rule] += bits.OnesCount64(broken)
	}
	v.Boxes += len(boxes)
	v.Breaking += bits.OnesCount64(breaking)
	v.Background += len(boxes) - bits.OnesCount64(labelled)
	v.BreakingBackground += bits.OnesCount64(breaking &^ labelled)
}
