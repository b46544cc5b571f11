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
	Last  *event.Event // nil before the first
	Blind event.Blindness

	tubes       map[int]*tube
	car         tube // which has only incidents
	neverClears bool // version 1 began the run
}

type tube struct {
	firstFrame int
	object     *event.Object
	incidents  map[string]*incident // by rule
}

type incident struct {
	watch.Tally
	severity event.Severity
}

func (t *tube) raise(e *event.Event) {
	if t.incidents == nil {
		t.incidents = map[string]*incident{}
	}
	t.incidents[e.Rule] = &incident{severity: e.Severity}
	t.incidents[e.Rule].Add(e.Object, e)
}

// Add takes the run's next event.
func (r *Run) Add(e *event.Event) {
	r.Last = e
	r.Blind.Add(e)
	if e.Setup != nil {
		r.neverClears = e.Setup.Watch == nil
	}
	for i := range e.Objects {
		t := r.see(&e.Objects[i], e.Frame)
		for _, incident := range t.incidents {
			incident.Add(t.object, e)
		}
	}
	switch e.Type {
	case event.Frame:
		for _, incident := range r.car.incidents {
			incident.Add(nil, e)
		}
	case event.Alert:
		r.car.raise(e)
	case event.AlertCleared:
		delete(r.car.incidents, e.Rule)
	case event.End:
		delete(r.tubes, e.Object.Tube)
	case event.Cleared:
		if t := r.tubes[e.Object.Tube]; t != nil {
			delete(t.incidents, e.Rule)
		}
	case event.Violation:
		if t := r.see(e.Object, e.Frame); !r.neverClears {
			t.raise(e)
		}
	case event.Start, event.Update:
		r.see(e.Object, e.Frame)
	}
}

func (r *Run) see(o *event.Object, frame int) *tube {
	if r.tubes == nil {
		r.tubes = map[int]*tube{}
	}
	t := r.tubes[o.Tube]
	if t == nil {
		t = &tube{firstFrame: frame}
		r.tubes[o.Tube] = t
	}
	t.object = o
	return t
}

// Ends returns what clears each open incident and blind spell, and ends each open tube, at the moment of the last event.
// Without the rules, an incident is taken to last from its violation to its tube's last box, or from its
// alert to the last frame.
// The caller fills in V, Source, Run and Seq.
func (r *Run) Ends() (events []event.Event) {
	for _, id := range slices.Sorted(maps.Keys(r.tubes)) {
		t, last := r.tubes[id], r.Last
		events = append(t.clear(events, last), event.Event{
			Type: event.End, Frame: last.Frame, Offset: last.Offset, Time: last.Time, Position: last.Position,
			Object: t.object, FirstFrame: t.firstFrame,
		})
	}
	if open := r.Blind.Open(); open != nil {
		e, last := *open, r.Last
		e.Type, e.Frame, e.Offset, e.Time, e.Position = event.BlindCleared, last.Frame, last.Offset, last.Time, last.Position
		events = append(events, e)
	}
	return r.car.clear(events, r.Last)
}

func (t *tube) clear(events []event.Event, cause *event.Event) []event.Event {
	for _, rule := range slices.Sorted(maps.Keys(t.incidents)) {
		events = append(events, t.incidents[rule].Cleared(rule, t.incidents[rule].severity, cause))
	}
	return events
}
