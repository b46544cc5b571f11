package watch

import "roadstream/event"

// Tally sums up the frames in which a tube is in a forbidden state.
type Tally struct {
	event.Incident
	FirstFrame int
	Object     *event.Object // as it last was in the state
}

// Add counts the object of one frame.
func (t *Tally) Add(o *event.Object, frame *event.Event) {
	if t.Object == nil {
		t.FirstFrame, t.Start = frame.Frame, frame.Offset
	}
	t.Object, t.End = o, frame.Offset
	t.Distance, t.TTC = leastKnown(t.Distance, o.Distance), leastKnown(t.TTC, o.TTC)
}

func leastKnown(a, b float64) float64 {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}

// Cleared returns the event that closes the incident, at the moment of its cause.
func (t Tally) Cleared(rule string, cause *event.Event) event.Event {
	e := causedBy(cause, event.Cleared, t.Object, rule)
	e.FirstFrame, e.Incident = t.FirstFrame, &t.Incident
	return e
}

func causedBy(cause *event.Event, kind event.Type, o *event.Object, rule string) event.Event {
	return event.Event{Type: kind, Frame: cause.Frame, Offset: cause.Offset, Time: cause.Time, Position: cause.Position, Object: o, Rule: rule}
}
