package correct

import (
	"context"
	"math"

	"roadstream/internal/logic/labelset"
	"roadstream/internal/logic/sat"
)

// ErrTooHard is wrapped by the error of a search that used up its budget: in New,
// for any admissible set, and in CorrectContext, for a box's cheapest. A budget
// counts steps, so every machine gives up at the same place.
var ErrTooHard = sat.ErrTooHard

// gophersatTotal is what a box's costs are scaled to add up to: gophersat keeps
// a bound on them in 30 bits.
const gophersatTotal = 1 << 29

// moveToNearest solves each box afresh, as a MaxSAT problem.
func moveToNearest(ctx context.Context, budget *sat.Budget, clauses [][]int, on labelset.Bits, costs []int64) error {
	var total int64
	for _, cost := range costs {
		total += cost
	}
	var flips, weights []int
	for label, cost := range costs {
		if cost == 0 {
			continue
		}
		flip := label + 1
		if on.Has(label) {
			flip = -flip
		}
		flips = append(flips, flip)
		// Rounding up keeps even the cheapest label from being flipped for nothing.
		weights = append(weights, int(math.Ceil(float64(cost)/float64(total)*gophersatTotal)))
	}

	values, err := budget.Cheapest(ctx, clauses, len(costs), flips, weights)
	clear(on)
	for label, value := range values {
		if value {
			on.Add(label)
		}
	}
	return err
}
