package page

import (
	"slices"
	"time"

	"roadstream/event"
	"roadstream/internal/clip/wire"
)

const (
	maxShots   = 24  // for each source: enough for a trail, and for a browser that is two seconds behind
	maxWaiting = 256 // pictures of one source whose events have not come
	rateOver   = 10 * time.Second

	stalled event.State = "stalled"
	// A source has stalled after three of its usual waits for a clip, but no sooner than this.
	minStall   = 10 * time.Second
	firstStall = 30 * time.Second // before its usual wait is known
)

// source is the latest run of one name. Until its first event, it only holds pictures, and has no Run.
type source struct {
	summary
	waiting  []wire.Preview
	arrivals []arrival
	lastSeen time.Time // when its last frame came, or its state changed
}

// summary is what a browser is told of a source.
type summary struct {
	Name       string       `json:"name"`
	Run        string       `json:"run"`
	State      event.State  `json:"state"`
	Detail     string       `json:"detail"`
	Setup      *event.Setup `json:"setup"`
	Rate       float64      `json:"rate"`   // frames a second
	Lag        *float64     `json:"lag"`    // seconds from a live frame's capture to its event
	Silent     float64      `json:"silent"` // seconds since it was last seen
	Gaps       int          `json:"gaps"`
	Lost       int          `json:"lost"`
	Frames     int          `json:"frames"`
	Tubes      int          `json:"tubes"`
	Violations int          `json:"violations"`
	Returns    int          `json:"returns"` // how often it has come back from being offline
	Shots      []entry      `json:"shots"`   // frame events

	drive string
}

// arrival is the start of a burst of frames, as a clip gives, and how many had come before it.
type arrival struct {
	at     time.Time
	before int
}

// change takes a status. The pictures, rate and lag from before a camera went offline say nothing of it once it is back.
func (s *source) change(status *event.Event, at time.Time) {
	if s.State == event.Offline && status.State == event.Online {
		s.Shots, s.Lag, s.arrivals = nil, nil, nil
		s.Returns++
	}
	s.State, s.Detail, s.lastSeen = status.State, status.Detail, at
}

func (s *source) show(shot entry, at time.Time) {
	e := shot.Event
	if i := slices.IndexFunc(s.waiting, func(p wire.Preview) bool { return p.Run == e.Run && p.Frame == e.Frame }); i >= 0 {
		shot.picture, shot.HasPicture = s.waiting[i].Image, true
		s.waiting = slices.Delete(s.waiting, 0, i+1)
	}
	s.Shots, s.lastSeen = appendRecent(s.Shots, shot, maxShots), at
	if s.Setup != nil && s.Setup.Live {
		s.Lag = new(at.Sub(time.UnixMicro(e.Time)).Seconds())
	}
	if n := len(s.arrivals); n == 0 || at.Sub(s.arrivals[n-1].at) > 200*time.Millisecond {
		s.arrivals = append(s.arrivals, arrival{at, s.Frames})
	}
	for len(s.arrivals) > 2 && at.Sub(s.arrivals[0].at) > rateOver {
		s.arrivals = s.arrivals[1:]
	}
	s.Frames++
}

// summarise gives the figures as they stand now. The rate counts whole bursts, so it does not swing between
// them. Once the next is overdue, the rate sinks and the lag grows.
func (s *source) summarise(now time.Time) summary {
	told, silent := s.summary, max(now.Sub(s.lastSeen), 0)
	told.Silent = silent.Seconds()
	if s.State != event.Online {
		return told
	}
	overdue, stall := max(silent-minStall, 0), firstStall
	if n := len(s.arrivals); n >= 2 {
		first, last := s.arrivals[0], s.arrivals[n-1]
		span := last.at.Sub(first.at)
		usual := span / time.Duration(n-1)
		overdue, stall = max(now.Sub(last.at)-2*usual, 0), max(3*usual, minStall)
		told.Rate = float64(last.before-first.before) / (span + overdue).Seconds()
	}
	if s.Lag != nil && overdue > 0 {
		told.Lag = new(*s.Lag + silent.Seconds())
	}
	if silent > stall {
		told.State, told.Rate = stalled, 0
	}
	return told
}
