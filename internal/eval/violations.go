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
}

// PercentOfPredictions is the share of boxes that break a requirement.
func (v Violations) PercentOfPredictions() float64 { return 100 * ratio(v.Breaking, v.Boxes) }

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
	blocks := tabulate(requirements)
	return inParallel(ctx, len(thresholds), func(i int) Violations {
		count := Violations{Threshold: thresholds[i], ByRule: make([]int, requirements.Len())}
		for _, v := range videos {
			for _, f := range v.Frames {
				if ctx.Err() != nil {
					return count
				}
				for b := range f.Boxes {
					count.add(&f.Boxes[b], blocks)
				}
			}
		}
		return count
	})
}

func (v *Violations) add(b *Box, blocks []block) {
	// NaN is neither over the threshold nor at or under it.
	var on, off labelSet
	threshold := float32(v.Threshold)
	for label := rules.NumLabels - 1; label >= 0; label-- {
		on = on<<1 | bit(b.Scores[label] > threshold)
		off = off<<1 | bit(b.Scores[label] <= threshold)
	}
	var anyBroken uint64
	for i := range blocks {
		broken := blocks[i].broken(on, off)
		anyBroken |= broken
		for ; broken != 0; broken &= broken - 1 {
			v.ByRule[i*blockSize+bits.TrailingZeros64(broken)]++
		}
	}
	v.Boxes++
	v.Breaking += int(bit(anyBroken != 0))
}

func bit(b bool) labelSet {
	if b {
		return 1
	}
	return 0
}

const (
	blockSize  = 64
	labelBytes = (rules.NumLabels + 7) / 8
)

// block checks 64 requirements at once, one to a bit. For each byte of a set of labels, its tables
// give the requirements that are met if those labels may be on, and if they may be off.
type block struct {
	all               uint64
	metByOn, metByOff [labelBytes][256]uint64
}

func (b *block) broken(on, off labelSet) uint64 {
	var met uint64
	for i := range labelBytes {
		met |= b.metByOn[i][byte(^off>>(8*i))] | b.metByOff[i][byte(^on>>(8*i))]
	}
	return b.all &^ met
}

func tabulate(requirements *rules.Rules) []block {
	blocks := make([]block, (requirements.Len()+blockSize-1)/blockSize)
	for i, clause := range requirements.Clauses() {
		literals := clause.Literals()
		if slices.ContainsFunc(literals, func(l rules.Literal) bool { return l.Label >= rules.NumLabels }) {
			continue // no box scores such a label
		}
		b, requirement := &blocks[i/blockSize], uint64(1)<<(i%blockSize)
		b.all |= requirement
		for _, literal := range literals {
			table := &b.metByOn[literal.Label/8]
			if literal.Negated {
				table = &b.metByOff[literal.Label/8]
			}
			for labels := range table {
				if labels>>(literal.Label%8)&1 != 0 {
					table[labels] |= requirement
				}
			}
		}
	}
	return blocks
}
