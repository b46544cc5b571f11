// Package salvage works out how to end a run from its events alone, for when tube's snapshot is of no use.
package salvage

import (
	"maps"
	"slices"

	"roadstream/event"
	"roadstream/internal/watch"
)

// Run is what is still open in one run. The zero value is ready.
type Run struct {
	Last *event.Event // nil before the first

	tubes       map[int]*tube
	neverClears bool // version 1 began the run
}

type tube struct {
	firstFrame int
	object     *event.Object
	incidents  map[string]*watch.Tally // by rule
}

// Add takes the run's next event.
func (r *Run) Add(e *event.Event) {
	r.Last = e
	if e.Setup != nil {
		r.neverClears = e.Setup.Watch == nil
	}
	for i := range e.Objects {
		t := r.see(&e.Objects[i], e.Frame)
		for _, incident := range t.incidents {
			incident.Add(t.object, e)
		}
	}
	if e.Object == nil {
		return
	}
	switch e.Type {
	case event.End:
		delete(r.tubes, e.Object.Tube)
	case event.Cleared:
		if t := r.tubes[e.Object.Tube]; t != nil {
			delete(t.incidents, e.Rule)
		}
	case event.Violation:
		if t := r.see(e.Object, e.Frame); !r.neverClears {
			t.incidents[e.Rule] = &watch.Tally{}
			t.incidents[e.Rule].Add(e.Object, e)
		}
	default:
		r.see(e.Object, e.Frame)
	}
}

func (r *Run) see(o *event.Object, frame int) *tube {
	if r.tubes == nil {
		r.tubes = map[int]*tube{}
	}
	t := r.tubes[o.Tube]
	if t == nil {
		t = &tube{firstFrame: frame, incidents: map[string]*watch.Tally{}}
		r.tubes[o.Tube] = t
	}
	t.object = o
	return t
}

// Ends returns a cleared for each open violation and an end for each open tube, at the moment of the last event.
// Without the rules, an incident is taken to last from its violation to its tube's last box.
// The caller fills in V, Source, Run and Seq.
func (r *Run) Ends() (events []event.Event) {
	for _, id := range slices.Sorted(maps.Keys(r.tubes)) {
		t, last := r.tubes[id], r.Last
		for _, rule := range slices.Sorted(maps.Keys(t.incidents)) {
			events = append(events, t.incidents[rule].Cleared(rule, last))
		}
		events = append(events, event.Event{
			Type: event.End, Frame: last.Frame, Offset: last.Offset, Time: last.Time, Position: last.Position,
			Object: t.object, FirstFrame: t.firstFrame,
		})
	}
	return events
}
