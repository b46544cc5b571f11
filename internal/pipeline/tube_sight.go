package pipeline

import (
	"log/slog"
	"slices"

	"roadstream/event"
	"roadstream/internal/clip/wire"
)

// Times, in seconds.
const (
	shortestBlindness = 3 // that is reported; a tunnel's mouth or a wiper takes less
	shortestSight     = 1 // that ends a spell of it: longer than one clip's mistake
	uprightAfter      = 3 // of footage, before it is judged which way up it is
)

// sight is what the sequencer knows of how well its camera sees.
type sight struct {
	Bars       wire.Bars
	UpsideDown bool // ingest turns the images
	Saw        bool // some frame was not blind
	Spell      *blindness

	// The sums of wire.Upright.
	Clips, Tries int
	AsIs, Turned float32
	Inverted     bool // a live camera seems to be upside down
}

// blindness is a spell that has not yet ended.
type blindness struct {
	event.Spell
	FirstFrame int
	Cause      event.Cause
	Seeing     bool // since End
	Reported   bool
}

var blindDetails = map[event.Cause]string{
	event.Obscured: "it is dark, or the lens is covered",
	event.NoRoad:   "no road is in view",
}

// see follows one frame, and returns any event that begins or ends a spell of blindness.
func (s *sequencer) see(frame *wire.Frame) []event.Event {
	sight, at := &s.state.Sight, frame.At
	cause := frame.Blind
	if sight.Inverted { // so next to nothing that it shows is recognised
		cause = event.UpsideDown
	}
	blind := cause != ""
	if sight.Saw = sight.Saw || !blind; blind && sight.Spell == nil {
		sight.Spell = &blindness{Spell: event.Spell{Start: micros(at.Offset)}, FirstFrame: at.Number}
	}
	spell := sight.Spell
	if spell == nil {
		return nil
	}
	if blind || !spell.Seeing {
		spell.End = micros(at.Offset)
	}
	if spell.Seeing = !blind; blind && !spell.Reported {
		spell.Cause = cause
	}
	switch {
	case at.Offset-spell.End >= shortestSight:
		return s.endBlindness(at)
	case !spell.Reported && spell.Seconds() >= shortestBlindness:
		return s.reportBlindness(at)
	}
	return nil
}

func (s *sequencer) reportBlindness(at wire.Moment) []event.Event {
	spell := s.state.Sight.Spell
	spell.Reported = true
	e := s.spellEvent(event.Blind, at)
	if s.live {
		slog.Warn("a camera cannot see", "source", s.source, "why", e.Detail)
	}
	return []event.Event{e}
}

func (s *sequencer) endBlindness(at wire.Moment) (events []event.Event) {
	sight := &s.state.Sight
	if sight.Spell != nil && !sight.Spell.Reported && !sight.Saw { // however short it is
		events = s.reportBlindness(at)
	}
	if sight.Spell != nil && sight.Spell.Reported {
		events = append(events, s.spellEvent(event.BlindCleared, at))
		s.state.Progress.Blind = micros(s.state.Progress.Blind + sight.Spell.Seconds())
	}
	sight.Spell = nil
	return events
}

func (s *sequencer) spellEvent(kind event.Type, at wire.Moment) event.Event {
	spell := *s.state.Sight.Spell
	e := event.Event{
		Type: kind, Frame: at.Number, Offset: micros(at.Offset), Time: at.Time, Position: at.Position,
		FirstFrame: spell.FirstFrame, Spell: &spell.Spell, Cause: spell.Cause, Detail: blindDetails[spell.Cause],
	}
	if spell.Cause == event.UpsideDown {
		e.Detail = s.howToTurn()
	}
	return e
}

// weighUpright returns the failure of a replay whose picture is upside down. A live camera is only warned of.
func (s *sequencer) weighUpright(clip *wire.Clip) *wire.Status {
	sight := &s.state.Sight
	if u := clip.Upright; u != nil {
		sight.Clips, sight.AsIs = sight.Clips+1, sight.AsIs+u.AsIs
		if u.Tried {
			sight.Tries, sight.Turned = sight.Tries+1, sight.Turned+u.Turned
		}
	}
	finished := clip.Status != nil && clip.Status.State == event.Finished
	if clip.Status != nil && !finished || s.state.Progress.At.Offset < uprightAfter && !finished {
		return nil
	}
	upsideDown := sight.isUpsideDown()
	if upsideDown && !s.live {
		return wire.Failure(event.UpsideDown, s.source+": "+s.howToTurn()).Status
	}
	if upsideDown && !sight.Inverted {
		slog.Warn(s.howToTurn(), "source", s.source)
	}
	sight.Inverted = upsideDown
	return nil
}

// isUpsideDown goes by the whole run, so a car that rolls over does not count.
func (s *sight) isUpsideDown() bool {
	const (
		leastInAll = 1   // sure agents in the turned pictures
		leastEach  = 0.4 // so that a long and empty road's few mistakes do not add up
		margin     = 3   // times as many as in the pictures as they are
	)
	turned, asIs := s.Turned/float32(max(s.Tries, 1)), s.AsIs/float32(max(s.Clips, 1))
	return s.Turned >= leastInAll && turned >= leastEach && turned > margin*asIs
}

func (s *sequencer) howToTurn() string {
	if s.state.Sight.UpsideDown {
		return "the picture is upside down once it is turned; leave out --upside-down for this camera"
	}
	return "the picture is upside down; turn it with --upside-down, or one of several with --camera NAME=upside-down"
}

// pictureInside is the box inside some bars, or nil if there are none.
func pictureInside(bars wire.Bars) []float64 {
	if bars == (wire.Bars{}) {
		return nil
	}
	return []float64{micros(bars.Side), micros(bars.Top), micros(1 - bars.Side), micros(1 - bars.Top)}
}

// inFrame takes the events' boxes from the picture to the whole frame. It copies, as events may share objects.
func inFrame(events []event.Event, bars wire.Bars) []event.Event {
	if bars == (wire.Bars{}) {
		return events
	}
	placed := func(o event.Object) event.Object {
		for i, edge := range wire.InFrame(o.Box, bars) {
			o.Box[i] = micros(edge)
		}
		return o
	}
	for i := range events {
		e := &events[i]
		if e.Object != nil {
			e.Object = new(placed(*e.Object))
		}
		e.Objects = slices.Clone(e.Objects)
		for k, o := range e.Objects {
			e.Objects[k] = placed(o)
		}
	}
	return events
}
