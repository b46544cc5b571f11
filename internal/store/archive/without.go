package archive

import (
	"cmp"
	"maps"
	"slices"

	"roadstream/event"
)

// without yields a run's events but for those of some files. A gap takes their place, or else the run ends sooner.
func (r *run) without(surplus []*part) Events {
	isSurplus := func(frame int) bool {
		return slices.ContainsFunc(surplus, func(p *part) bool { return p.first <= frame && frame <= p.last })
	}
	endsSooner := isSurplus(r.last.Frame)
	setup, flawed := *r.setup, maps.Clone(r.last.Flawed)
	setup.Files = nil
	for _, p := range r.parts {
		if !slices.Contains(surplus, p) && (p.reached || !endsSooner) {
			setup.Files = append(setup.Files, p.file)
		} else {
			delete(flawed, p.file.ID)
		}
	}
	return func(yield func(*event.Event, error) bool) {
		var left omission
		var last event.Event // that was yielded
		var blind event.Blindness
		for e, err := range r.events() {
			var kept []*event.Event
			switch {
			case err != nil:
				yield(nil, err)
				return
			case e.Setup != nil:
				e.Setup, kept = &setup, []*event.Event{e}
			case e.EndsRun() && endsSooner:
				kept = left.endAt(last)
			case isSurplus(e.Frame) && (e.State != event.Gap || isSurplus(e.FirstFrame)):
				left.add(e)
			default:
				kept, left = append(left.bridge(), e), omission{}
			}
			for _, e := range kept {
				e.V, e.Source, e.Run, e.Seq = event.Version, r.source, r.id, last.Seq+1
				if e.EndsRun() {
					e.BlindSeconds, e.Flawed = blind.Seconds(), flawed
				}
				last = *e
				if blind.Add(e); !yield(e, nil) {
					return
				}
			}
		}
	}
}

// noting yields a run's events, with a worse copy of one of its files noted in its setup.
func (r *run) noting(file event.File) Events {
	return func(yield func(*event.Event, error) bool) {
		for e, err := range r.events() {
			for i := 0; err == nil && e.Setup != nil && i < len(e.Setup.Files); i++ {
				if e.Setup.Files[i].ID == file.ID {
					e.Setup.Files[i].Tried = file.Tried
				}
			}
			if !yield(e, err) {
				return
			}
		}
	}
}

// omission is a stretch of a run that is being left out.
type omission struct {
	gap     *event.Event
	changes []*event.Event // of the tubes, incidents and blind spells that reach beyond it
}

func (o *omission) add(e *event.Event) {
	switch {
	case e.Type == event.Frame || e.Type == event.Status:
		first := cmp.Or(e.FirstFrame, e.Frame)
		if o.gap != nil {
			first = o.gap.FirstFrame
		}
		o.gap = &event.Event{
			Type: event.Status, State: event.Gap, Cause: event.Unrecorded, Detail: "another run has this footage",
			FirstFrame: first, Frame: e.Frame, Offset: e.Offset, Time: e.Time, Position: e.Position,
		}
	case slices.ContainsFunc(o.changes, func(begun *event.Event) bool { return opens(begun, e) }):
		o.changes = slices.DeleteFunc(o.changes, func(other *event.Event) bool {
			return opens(other, e) || e.Type == event.End && tubeOf(other) == tubeOf(e)
		})
	default:
		o.changes = append(o.changes, e)
	}
}

var openers = map[event.Type]event.Type{
	event.End: event.Start, event.Cleared: event.Violation, event.AlertCleared: event.Alert, event.BlindCleared: event.Blind,
}

func opens(begun, closing *event.Event) bool {
	return openers[closing.Type] == begun.Type && tubeOf(begun) == tubeOf(closing) && begun.Rule == closing.Rule
}

func tubeOf(e *event.Event) int { return cmp.Or(e.Object, &event.Object{}).Tube }

// bridge returns what stands for the stretch, in a run that goes on after it.
func (o *omission) bridge() []*event.Event {
	if o.gap == nil {
		return o.changes
	}
	return append(o.changes, o.gap)
}

// endAt returns what closes the run at the last event before the stretch.
func (o *omission) endAt(last event.Event) []*event.Event {
	events := slices.DeleteFunc(o.changes, func(e *event.Event) bool { return openers[e.Type] == "" })
	events = append(events, &event.Event{Type: event.Status, State: event.Finished})
	for _, e := range events {
		e.Frame, e.Offset, e.Time, e.Position = last.Frame, last.Offset, last.Time, last.Position
	}
	return events
}
