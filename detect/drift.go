package detect

import (
	"context"
	"math"
	"slices"

	"roadstream/internal/clip/geom"
	"roadstream/internal/clip/wire"
)

const (
	// Weak boxes come and go at any precision, and are not published.
	comparedAgentness = 0.3
	sameBoxOverlap    = 0.5
)

// Drift says how far a lower precision moves float32's boxes:
// the best in each frame, and all with an agentness over 0.3.
type Drift struct {
	Boxes      int    `json:"boxes"`
	Found      int    `json:"found"`       // again, at an IoU of 0.5 or more; the rest is about these
	SameLabels int    `json:"same_labels"` // those that have the same labels over 0.5
	Score      Spread `json:"score"`       // the greatest change among a box's scores
	Corner     Spread `json:"corner"`      // the greatest move among its edges, as a share of the frame
}

// Spread sums up some numbers.
type Spread struct {
	Median float64 `json:"median"`
	P95    float64 `json:"p95"`
}

// Compare runs the clips in float32, then in the options' precision.
func Compare(ctx context.Context, options Options, clips []*wire.Clip) (Drift, error) {
	var seen [2][]wire.Detections
	for i, precision := range []string{options.Precision, ""} { // the one that can be refused goes first
		options.Precision, options.networkOnly = precision, true
		d, err := Open(ctx, options)
		if err != nil {
			return Drift{}, err
		}
		seen[i], err = d.processAll(ctx, clips)
		d.Close()
		if err != nil {
			return Drift{}, err
		}
	}
	return drift(seen[1], seen[0]), nil
}

func drift(exact, rough []wire.Detections) (d Drift) {
	var scores, corners []float64
	for frame := range exact {
		for rank, want := range exact[frame].Boxes {
			if rank > 0 && want.Agentness <= comparedAgentness {
				continue
			}
			d.Boxes++
			got, found := mostLike(want, rough[frame].Boxes)
			if !found {
				continue
			}
			d.Found++
			if slices.EqualFunc(got.Scores, want.Scores, func(a, b float32) bool { return a > 0.5 == (b > 0.5) }) {
				d.SameLabels++
			}
			scores = append(scores, max(farthest(got.Scores, want.Scores), math.Abs(float64(got.Agentness-want.Agentness))))
			corners = append(corners, farthest(got.Corners[:], want.Corners[:]))
		}
	}
	d.Score, d.Corner = spreadOf(scores), spreadOf(corners)
	return d
}

func mostLike(want wire.Box, boxes []wire.Box) (best wire.Box, found bool) {
	most := float32(sameBoxOverlap)
	for _, box := range boxes {
		if box.Corners == want.Corners { // even if it has no area
			return box, true
		}
		if overlap := geom.Box[float32](want.Corners).IoU(box.Corners); overlap >= most {
			best, most, found = box, overlap, true
		}
	}
	return best, found
}

func farthest(a, b []float32) (distance float64) {
	for i := range a {
		if gap := math.Abs(float64(a[i] - b[i])); gap > distance { // not so for unscored labels, which are NaN
			distance = gap
		}
	}
	return distance
}

func spreadOf(numbers []float64) Spread {
	if len(numbers) == 0 {
		return Spread{}
	}
	slices.Sort(numbers)
	return Spread{numbers[len(numbers)/2], numbers[len(numbers)*95/100]}
}
