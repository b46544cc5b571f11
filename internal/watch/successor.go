package watch

import (
	"maps"
	"math"
	"slices"

	"roadstream/event"
)

// A tube can break while its agent is in an incident, as when a cyclist is taken for a pedestrian. Under
// a rule with "clear after", the tube that succeeds it is not flagged again for the same thing.

// longestBreak is the seconds from one tube's last box to its successor's first.
const longestBreak = 1.0

// report is an incident that has been raised for a tube, or for one that it succeeds.
type report struct {
	Distance float64 // the least that was reported; 0 if unknown
	Until    float64 // the offset after which the state would be a new incident
}

// covers is false once the agent is much nearer than was reported, since that must not be hidden.
func (r report) covers(s *spell) bool {
	return s.Start <= r.Until && !(known(s.Distance) < r.Distance/2)
}

// succeed gives a new tube the reports of one that has just gone from the same place.
func (w *Watcher) succeed(t *watched, o *event.Object, frame *event.Event) {
	for _, id := range slices.Sorted(maps.Keys(w.Tubes)) {
		earlier := w.Tubes[id]
		if len(earlier.Reports) > 0 && frame.Offset-earlier.Motion.At <= longestBreak && samePlace(earlier.Box, w.boxOf(o)) &&
			!slices.ContainsFunc(frame.Objects, func(seen event.Object) bool { return seen.Tube == id }) {
			t.Reports, earlier.Reports, t.Succeeds = earlier.Reports, nil, id
			return
		}
	}
}

// samePlace allows for about a second's walk.
func samePlace(a, b [4]float64) bool {
	heightA, heightB := a[3]-a[1], b[3]-b[1]
	apart := math.Abs(a[0]+a[2]-b[0]-b[2]) / 2
	return max(heightA, heightB) < 1.5*min(heightA, heightB) && apart < heightA/2 && math.Abs(a[3]-b[3]) < heightA/2
}

// disown takes back the reports of a tube that is seen again, and so was another agent than its successor.
func (w *Watcher) disown(id int) {
	for _, t := range w.Tubes {
		if t.Succeeds == id {
			t.Reports, t.Succeeds = nil, 0
		}
	}
}

// forgetEnded keeps a tube that has ended only while it may yet be succeeded.
func (w *Watcher) forgetEnded(offset float64) {
	maps.DeleteFunc(w.Tubes, func(_ int, t *watched) bool {
		return t.Ended && (len(t.Reports) == 0 || offset-t.Motion.At > longestBreak)
	})
}

func (t *watched) note(rule int, r report) {
	if t.Reports == nil {
		t.Reports = map[int]report{}
	}
	t.Reports[rule] = r
}
