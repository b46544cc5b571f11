package eval

import (
	"cmp"
	"slices"
	"sort"
)

// IoUs are the two overlaps at which a kind of AP is given: a lenient and a strict one.
type IoUs [2]float64

// The overlaps of frame-AP and of video-AP.
var (
	FrameIoUs = IoUs{0.5, 0.75}
	VideoIoUs = IoUs{0.2, 0.5}
)

// AP is one class's average precision.
type AP struct {
	At     [2]float64 // in percent, at each of the IoUs; 0 if nothing is true
	Truths int        // how many true boxes or tubes there are
}

// Mean returns the mAP of some classes, and their truths in all.
func Mean(aps []AP) (mean AP) {
	for _, ap := range aps {
		mean.Truths += ap.Truths
		for k, percent := range ap.At {
			mean.At[k] += percent / float64(len(aps))
		}
	}
	return mean
}

// match is what AP needs to know of a detection: its score, and whether it is a true positive.
type match struct {
	score float32
	right [2]bool // at each of the IoUs
}

// matcher matches the detections of one class, in one frame or video, to the truths there.
type matcher struct {
	ious     IoUs
	overlaps []float64 // of the current detection, with each truth
	taken    [][2]bool
}

func (m *matcher) reset(truths int) {
	m.overlaps = slices.Grow(m.overlaps[:0], truths)[:truths]
	m.taken = append(m.taken[:0], make([][2]bool, truths)...)
}

// assign gives the current detection the free truth that it overlaps most, if by enough. Detections
// must come best first.
func (m *matcher) assign(score float32) match {
	v := match{score: score}
	for k, enough := range m.ious {
		best := -1
		for i, overlap := range m.overlaps {
			if overlap >= enough && !m.taken[i][k] && (best < 0 || overlap > m.overlaps[best]) {
				best = i
			}
		}
		if best >= 0 {
			m.taken[best][k], v.right[k] = true, true
		}
	}
	return v
}

// averagePrecision is the trapezoid area under precision against recall, from precision 1 at recall
// 0 and with no envelope. Equal scores rank in the order given.
//
// Only a right detection adds area, so only those are sorted. The many wrong ones are just counted
// into the gaps between them.
func averagePrecision(matches []match, truths int) AP {
	type hit struct {
		match
		index int
	}
	var hits []hit
	for i, v := range matches {
		if v.right != [2]bool{} {
			hits = append(hits, hit{v, i})
		}
	}
	ap := AP{Truths: truths}
	if len(hits) == 0 {
		return ap
	}
	slices.SortFunc(hits, func(a, b hit) int { return cmp.Or(cmp.Compare(b.score, a.score), a.index-b.index) })

	wrongBefore := make([]int, len(hits)+1)
	for i, v := range matches {
		if v.right == [2]bool{} && v.score >= hits[len(hits)-1].score {
			wrongBefore[sort.Search(len(hits), func(h int) bool {
				return hits[h].score < v.score || hits[h].score == v.score && hits[h].index > i
			})]++
		}
	}
	for k := range ap.At {
		var seen, right, area float64
		for h, hit := range hits {
			seen += float64(wrongBefore[h])
			if hit.right[k] {
				before := 1.0
				if seen > 0 {
					before = right / seen
				}
				right++
				area += (before + right/(seen+1)) / 2
			}
			seen++
		}
		ap.At[k] = 100 * area / float64(truths)
	}
	return ap
}

// RankingAP is the AP, in percent, of n items that each have a score and are true or not. Some must be true.
func RankingAP(n int, item func(i int) (score float32, is bool)) float64 {
	matches, truths := make([]match, n), 0
	for i := range matches {
		matches[i].score, matches[i].right[0] = item(i)
		if matches[i].right[0] {
			truths++
		}
	}
	return averagePrecision(matches, truths).At[0]
}
