package eval

import (
	"context"
	"math/bits"
	"slices"

	"roadstream/internal/logic/labelset"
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
	blocks := tabulate(requirements)
	blank := func() []Violations {
		counts := make([]Violations, len(thresholds))
		for i, threshold := range thresholds {
			counts[i] = Violations{Threshold: threshold, ByRule: make([]int, requirements.Len())}
		}
		return counts
	}
	index := newThresholdIndex(thresholds)
	byVideo, err := inParallel(ctx, len(videos), func(v int) []Violations {
		counts, over := blank(), make([]labelset.Bits, len(thresholds)+1)
		for i := range over {
			over[i] = labelset.NewBits(requirements.Vocabulary().Len())
		}
		for _, f := range videos[v].Frames {
			for b := 0; b < len(f.Boxes) && ctx.Err() == nil; b++ {
				index.sort(&f.Boxes[b], over)
				for i, rank := range index.rankOf {
					counts[i].add(over[rank], over[0], blocks)
				}
			}
		}
		return counts
	})
	total := blank()
	for _, counts := range byVideo {
		for i, count := range counts {
			total[i].Boxes, total[i].Breaking = total[i].Boxes+count.Boxes, total[i].Breaking+count.Breaking
			total[i].Background += count.Background
			total[i].BreakingBackground += count.BreakingBackground
			for rule, boxes := range count.ByRule {
				total[i].ByRule[rule] += boxes
			}
		}
	}
	return total, err
}

// thresholdIndex places a score among all the thresholds at once.
type thresholdIndex struct {
	sorted []float32 // the thresholds, ascending
	rankOf []int     // for each threshold as given, from 1
	below  [257]int  // how many thresholds are under each 256th
}

func newThresholdIndex(thresholds []float64) (l thresholdIndex) {
	for _, threshold := range slices.Sorted(slices.Values(thresholds)) {
		l.sorted = append(l.sorted, float32(threshold))
	}
	for _, threshold := range thresholds {
		l.rankOf = append(l.rankOf, 1+slices.Index(l.sorted, float32(threshold)))
	}
	for i := range l.below {
		l.below[i], _ = slices.BinarySearch(l.sorted, float32(i)/256)
	}
	return l
}

// sort fills over[n] with the labels that are over the nth lowest threshold, and over[0] with those that are scored.
func (l *thresholdIndex) sort(b *Box, over []labelset.Bits) {
	for _, set := range over {
		clear(set)
	}
	for label, score := range b.Scores {
		if score >= 0 { // not so for NaN
			n := l.below[min(int(score*256), 256)]
			for n < len(l.sorted) && score > l.sorted[n] {
				n++
			}
			over[n].Add(label)
		}
	}
	for n := len(over) - 1; n > 0; n-- {
		for i, word := range over[n] {
			over[n-1][i] |= word
		}
	}
}

func (v *Violations) add(on, scored labelset.Bits, blocks []block) {
	var anyBroken uint64
	for i := range blocks {
		broken := blocks[i].broken(on, scored)
		anyBroken |= broken
		for ; broken != 0; broken &= broken - 1 {
			v.ByRule[i*blockSize+bits.TrailingZeros64(broken)]++
		}
	}
	v.Boxes++
	if anyBroken != 0 {
		v.Breaking++
	}
	if slices.Max(on) == 0 {
		v.Background++
		if anyBroken != 0 {
			v.BreakingBackground++
		}
	}
}

const blockSize = 64

// block checks 64 requirements at once, one to a bit.
type block struct {
	all    uint64
	tables []*table
}

// table is about one byte of a set of labels. It gives the requirements that are met if those labels
// may be on, and if they may be off.
type table struct {
	first             int // label
	metByOn, metByOff [256]uint64
}

func (b *block) broken(on, scored labelset.Bits) uint64 {
	var met uint64
	for _, t := range b.tables {
		word, shift := t.first>>6, t.first&63
		met |= t.metByOn[byte((on[word]|^scored[word])>>shift)] | t.metByOff[byte(^on[word]>>shift)]
	}
	return b.all &^ met
}

func (b *block) tableOf(label int) *table {
	at := slices.IndexFunc(b.tables, func(t *table) bool { return t.first == label&^7 })
	if at < 0 {
		at, b.tables = len(b.tables), append(b.tables, &table{first: label &^ 7})
	}
	return b.tables[at]
}

func tabulate(requirements *rules.Rules) []block {
	blocks := make([]block, (requirements.Len()+blockSize-1)/blockSize)
	for i, clause := range requirements.Clauses() {
		literals := clause.Literals()
		if slices.ContainsFunc(literals, func(l rules.Literal) bool { return l.Label >= requirements.Vocabulary().Len() }) {
			continue // no box scores such a label
		}
		b, requirement := &blocks[i/blockSize], uint64(1)<<(i%blockSize)
		b.all |= requirement
		for _, literal := range literals {
			met := &b.tableOf(literal.Label).metByOn
			if literal.Negated {
				met = &b.tableOf(literal.Label).metByOff
			}
			for labels := range met {
				if labels>>(literal.Label%8)&1 != 0 {
					met[labels] |= requirement
				}
			}
		}
	}
	return blocks
}
