package watch

import (
	"cmp"
	"math"
	"slices"

	"roadstream/event"
)

// Times, in seconds.
const (
	usualClearAfter = 1.0  // stands for a ClearAfter of 0
	longestBlink    = 0.5  // unseen, after which a state that has not yet held for long enough begins again
	longestFlicker  = 0.35 // the same, for one that is seen not to hold: 0.3 s, and a part of a frame
	lately          = 2.0  // how long a location counts for "from"
	shortestStay    = 0.9  // in a location, for it to count at all: longer than one clip's mistake
	slack           = 1e-4 // so that the rounding of offsets decides nothing
)

// Watcher flags the tubes of one source, and its own car.
type Watcher struct {
	// Picture is a setup's: the box inside any black bars. Rules go by shares of that, and events by shares of the frame.
	Picture []float64

	rules []Rule
	state
}

// state is what Save keeps.
type state struct {
	Tubes    map[int]*watched
	Car      *watched // as a tube that is in every frame
	Previous float64  // the offset of the last frame, whether it was looked at or not
	// NeverClears is for a run that version 1 began. Its events must be computed again as they were.
	NeverClears bool
	// Strict is the same for version 1 or 2, in which any flicker reset "for", and no event had a severity.
	Strict bool
}

type watched struct {
	Motion Motion
	Box    [4]float64
	Stays  map[string]stay // the latest in each location
	Spells map[int]*spell  // by rule

	Reports  map[int]report // by rule
	Succeeds int            // the tube that they came from, if any
	Ended    bool
}

// stay is the offsets of the first and the last of consecutive boxes.
type stay struct{ First, Last float64 }

// spell is a time that a tube spends in one rule's states.
type spell struct {
	Tally
	Flagged bool     // it has had its violation
	Left    *float64 // since when the tube has been out of the states
	Out     float64  // for how long in all it was out of them, or unseen, before it was flagged
}

// NewWatcher carries on from what Save returned, or begins if that is nil.
func NewWatcher(all []Rule, source string, saved []byte) (*Watcher, error) {
	elsewhere := func(r Rule) bool { return len(r.Sources) > 0 && !slices.Contains(r.Sources, source) }
	w := &Watcher{rules: slices.DeleteFunc(slices.Clone(all), elsewhere)}
	w.Tubes, w.Car = map[int]*watched{}, newWatched(Motion{})
	if saved == nil {
		return w, nil
	}
	return w, w.restore(saved)
}

// Watch returns the linker's events with its own. Each comes before the frame that causes it. A tube's incidents
// are cleared before its end, and the car's before the source goes offline or ends.
func (w *Watcher) Watch(events []event.Event) (all []event.Event) {
	for _, e := range events {
		switch {
		case e.Type == event.End && w.Tubes[e.Object.Tube] != nil:
			t := w.Tubes[e.Object.Tube]
			all, t.Ended = w.clearAll(all, t, &e), true
		case e.Type == event.Frame:
			for i := range e.Objects {
				all = w.observe(all, &e.Objects[i], &e)
			}
			all = w.check(all, w.Car, nil, &e)
			w.Previous = e.Offset
			w.forgetEnded(e.Offset)
		case e.State == event.Gap:
			w.Previous = e.Offset
		case e.State == event.Offline || e.EndsRun():
			all = w.clearAll(all, w.Car, &e)
		}
		all = append(all, e)
	}
	return all
}

func (w *Watcher) clearAll(events []event.Event, t *watched, cause *event.Event) []event.Event {
	for rule := range w.rules {
		events = w.clear(events, t, rule, cause)
	}
	return events
}

func (w *Watcher) observe(events []event.Event, o *event.Object, frame *event.Event) []event.Event {
	t := w.Tubes[o.Tube]
	if t == nil {
		t = newWatched(Motion{})
		w.succeed(t, o, frame)
		w.Tubes[o.Tube] = t
	}
	lastSeen := t.Motion.At
	if lastSeen < w.Previous {
		w.disown(o.Tube)
	}
	events = w.check(events, t, o, frame)
	t.Box = w.boxOf(o)
	t.stayIn(o.Locations, lastSeen, frame.Offset)
	return events
}

// boxOf is in shares of the picture. It goes by the box as it is published, so a stored run gives the same.
func (w *Watcher) boxOf(o *event.Object) (box [4]float64) {
	if o == nil {
		return box
	}
	if len(w.Picture) != len(box) {
		return o.Box
	}
	for i, edge := range o.Box {
		from, to := w.Picture[i%2], w.Picture[i%2+2]
		box[i] = math.Round((edge-from)/(to-from)*1e6) / 1e6
	}
	return box
}

// check applies the rules to a tube in one frame, or to the car if the object is nil.
func (w *Watcher) check(events []event.Event, t *watched, o *event.Object, frame *event.Event) []event.Event {
	lastSeen := t.Motion.At
	quantities := t.Motion.quantities(o, w.boxOf(o), frame)
	for i, rule := range w.rules {
		if rule.NoAgent != (o == nil) {
			continue
		}
		holds := rule.holds(o, frame, t, quantities)
		if s := t.Spells[i]; s != nil && !s.Flagged && !w.outlasts(s, holds, lastSeen, frame.Offset) {
			delete(t.Spells, i)
		}
		switch s := t.Spells[i]; {
		case holds:
			events = w.extend(events, t, i, o, frame)
		case s == nil:
		case s.Left == nil:
			since := frame.Offset
			s.Left = &since
		case s.Flagged && frame.Offset-*s.Left >= cmp.Or(rule.ClearAfter.Seconds(), usualClearAfter):
			events = w.clear(events, t, i, frame)
		}
	}
	return events
}

// outlasts notes any time out of the states up to a frame, and reports whether a spell that is not yet flagged
// goes on. It must have been in them for half of its time, so that stray frames do not add up.
func (w *Watcher) outlasts(s *spell, holds bool, lastSeen, now float64) bool {
	if w.Strict {
		return holds && w.Previous-lastSeen <= longestBlink
	}
	outUntil, longest := now, longestFlicker
	if holds {
		outUntil = w.Previous
		if s.Left == nil {
			longest = longestBlink
		}
	}
	s.Out += outUntil - lastSeen
	oneFrame := now - w.Previous
	return outUntil-s.End <= longest+slack && s.Out <= (outUntil-s.Start+oneFrame)/2+slack
}

func (t *watched) stayIn(locations []string, lastSeen, offset float64) {
	for _, location := range locations {
		s, before := t.Stays[location]
		if !before || s.Last != lastSeen {
			s.First = offset
		}
		t.Stays[location] = stay{s.First, offset}
	}
}

func newWatched(m Motion) *watched {
	return &watched{Motion: m, Stays: map[string]stay{}, Spells: map[int]*spell{}}
}

func (r *Rule) holds(o *event.Object, frame *event.Event, t *watched, quantities []float64) bool {
	var ego string
	if frame.Ego != nil {
		ego = frame.Ego.Action
	}
	o = cmp.Or(o, &event.Object{})
	return r.Agents.allows(o.Agent) && r.Actions.allows(o.Actions...) && r.Locations.allows(o.Locations...) && r.Ego.allows(ego) &&
		(len(r.From) == 0 || r.From.allows(t.locationsSince(frame.Offset-lately)...)) && (len(r.When) == 0 || r.When.Holds(quantities))
}

func (t *watched) locationsSince(offset float64) (locations []string) {
	for location, s := range t.Stays {
		if s.Last >= offset && s.Last-s.First >= shortestStay {
			locations = append(locations, location)
		}
	}
	return locations
}

// extend adds a frame to the tube's spell under a rule, and flags it once that has lasted long enough.
func (w *Watcher) extend(events []event.Event, t *watched, rule int, o *event.Object, frame *event.Event) []event.Event {
	s := t.Spells[rule]
	if s == nil {
		s = &spell{}
		t.Spells[rule] = s
	}
	s.Left = nil
	s.Add(o, frame)
	r, until := &w.rules[rule], frame.Offset+w.rules[rule].ClearAfter.Seconds()
	if earlier, has := t.Reports[rule]; has && !s.Flagged && t.Succeeds != 0 && earlier.covers(s) {
		t.note(rule, report{earlier.Distance, until})
		return events
	}
	if !s.Flagged && s.End-s.Start >= r.For.Seconds()-slack {
		s.Flagged = true
		events = append(events, s.raised(r.Name, w.severityOf(r), frame))
	}
	if s.Flagged && r.ClearAfter > 0 {
		t.note(rule, report{s.Distance, until})
	}
	return events
}

func (w *Watcher) clear(events []event.Event, t *watched, rule int, cause *event.Event) []event.Event {
	s := t.Spells[rule]
	delete(t.Spells, rule)
	if s == nil || !s.Flagged || w.NeverClears {
		return events
	}
	return append(events, s.Cleared(w.rules[rule].Name, w.severityOf(&w.rules[rule]), cause))
}

func (w *Watcher) severityOf(r *Rule) event.Severity {
	if w.Strict {
		return r.Severity
	}
	return cmp.Or(r.Severity, event.Low)
}
