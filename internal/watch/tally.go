package watch

import "roadstream/event"

// Tally sums up the frames in which a tube, or our own car, is in a forbidden state.
type Tally struct {
	event.Incident
	FirstFrame int
	Object     *event.Object // as it last was in the state; nil for the car
}

// Add counts one frame, with the tube's object in it.
func (t *Tally) Add(o *event.Object, frame *event.Event) {
	if t.FirstFrame == 0 {
		t.FirstFrame, t.Start = frame.Frame, frame.Offset
	}
	t.Object, t.End = o, frame.Offset
	if o == nil {
		return
	}
	if isLess(o.Distance, t.Distance) {
		t.Distance, t.Approximate = o.Distance, o.Approximate
	}
	if isLess(o.TTC, t.TTC) {
		t.TTC = o.TTC
	}
}

// isLess takes 0 to be unknown.
func isLess(measure, least float64) bool { return measure > 0 && (least == 0 || measure < least) }

// Cleared returns the event that closes the incident, at the moment of its cause.
func (t Tally) Cleared(rule string, severity event.Severity, cause *event.Event) event.Event {
	e := t.raised(rule, severity, cause)
	e.Type, e.FirstFrame, e.Incident = event.Cleared, t.FirstFrame, &t.Incident
	if t.Object == nil {
		e.Type = event.AlertCleared
	}
	return e
}

func (t Tally) raised(rule string, severity event.Severity, cause *event.Event) event.Event {
	kind := event.Violation
	if t.Object == nil {
		kind = event.Alert
	}
	return event.Event{
		Type: kind, Frame: cause.Frame, Offset: cause.Offset, Time: cause.Time, Position: cause.Position,
		Object: t.Object, Rule: rule, Severity: severity,
	}
}
