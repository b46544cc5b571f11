package eval

import (
	"cmp"
	"context"
	"math"
	"slices"

	"roadstream/internal/clip/geom"
	"roadstream/internal/formats/road"
)

// Tubes returns a new list of a video's scored tubes for one class. It is called concurrently.
type Tubes func(video string, class int) []road.ScoredTube

// ListedTubes serves each video's tubes from a list.
func ListedTubes(videos map[string][]road.ScoredTube) Tubes {
	return func(video string, class int) (tubes []road.ScoredTube) {
		for _, t := range videos[video] {
			if t.Label == class {
				tubes = append(tubes, t)
			}
		}
		return tubes
	}
}

// VideoAP returns each class's AP on the true tubes, at VideoIoUs.
func VideoAP(ctx context.Context, videos []Video, classes []Class, tubes Tubes) ([]AP, error) {
	return inParallel(ctx, len(classes), func(class int) (AP, error) {
		truths, count := make([][]*road.Tube, len(videos)), 0
		for i, v := range videos {
			for t := range v.Truth.Tubes {
				if truth := &v.Truth.Tubes[t]; truth.Label == class {
					truths[i], count = append(truths[i], truth), count+1
				}
			}
		}
		if count == 0 {
			return AP{}, nil
		}
		var matches []match
		for i, v := range videos {
			matches = matchTubes(matches, tubes(v.Truth.Name, class), truths[i])
		}
		return averagePrecision(matches, count), nil
	})
}

// matchTubes ranks only the few tubes that come near a true one. The rest are wrong in any order.
func matchTubes(matches []match, found []road.ScoredTube, truths []*road.Tube) []match {
	m := matcher{ious: VideoIoUs}
	m.reset(len(truths))
	extents, shortest := make([]extent, len(truths)), math.MaxInt
	for i, truth := range truths {
		extents[i] = extentOf(truth.Frames)
		shortest = min(shortest, extents[i].last-extents[i].first+1)
	}
	type contender struct {
		match    int
		overlaps []float64
	}
	var contenders []contender
	for f := range found {
		matches = append(matches, match{score: found[f].Score})
		own := extentOf(found[f].Frames)
		if float64(own.last-own.first+1)/float64(shortest) < m.ious[0] {
			continue
		}
		var overlaps []float64
		for i, other := range extents {
			if other.first > own.last || own.first > other.last {
				continue
			}
			if overlap := tubeOverlap(&found[f], truths[i], m.ious[0]); overlap >= m.ious[0] {
				if overlaps == nil {
					overlaps = make([]float64, len(truths))
					contenders = append(contenders, contender{len(matches) - 1, overlaps})
				}
				overlaps[i] = overlap
			}
		}
	}
	slices.SortStableFunc(contenders, func(a, b contender) int { return cmp.Compare(matches[b.match].score, matches[a.match].score) })
	for _, c := range contenders {
		m.overlaps = c.overlaps
		matches[c.match] = m.assign(matches[c.match].score)
	}
	return matches
}

type extent struct{ first, last int }

func extentOf(frames []int) extent { return extent{frames[0], frames[len(frames)-1]} }

// tubeOverlap is the IoU of two tubes' ranges of frames, times the mean IoU of their boxes in the
// frames that both have. Where the ranges alone put it under floor, it is given as 0.
func tubeOverlap(found *road.ScoredTube, truth *road.Tube, floor float64) float64 {
	a, b := found.Frames, truth.Frames
	lastA, lastB := a[len(a)-1], b[len(b)-1]
	inTime := float64(min(lastA, lastB)-max(a[0], b[0])+1) / float64(max(lastA, lastB)-min(a[0], b[0])+1)
	if inTime < floor {
		return 0
	}
	var sum, shared float64
	for i, j := 0, 0; i < len(a) && j < len(b); {
		switch {
		case a[i] < b[j]:
			i++
		case a[i] > b[j]:
			j++
		default:
			sum += geom.Float64(found.Boxes[i]).PaddedIoU(inPixels(truth.Boxes[j]), 1) // ROAD pads in tubes, but not in frames
			i, j, shared = i+1, j+1, shared+1
		}
	}
	return inTime * sum / max(shared, 1)
}
