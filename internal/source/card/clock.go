package card

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// Where a time may come from.
const (
	FromGPS      = "GPS"
	fromName     = "the file's name"
	fromCreation = "creation_time"
	asLocal      = ", as local time"
)

// A clock that was never set, or whose battery is flat, starts before this year.
const firstYear = 2001

// A clock is when a segment began, by the camera. The zero value is not known.
type clock struct {
	from string
	wall time.Time // as it was written, held as if it were UTC
	// instants has what that can mean: two in the hour that is repeated when summer time ends.
	instants []time.Time
}

func clockOf(n name, created time.Time, zone *time.Location) clock {
	switch {
	case n.utc:
		return exactClock(fromName, n.wall)
	case !n.wall.IsZero():
		return clock{fromName, n.wall, instantsOf(n.wall, cmp.Or(zone, time.Local))}
	case created.Year() >= firstYear:
		return exactClock(fromCreation, created)
	}
	return clock{}
}

func exactClock(from string, at time.Time) clock { return clock{from, at.UTC(), []time.Time{at}} }

func (s *Segment) askClock(options Options) {
	if s.clock.from != "" || s.recording != "" || options.Clock == nil {
		return
	}
	if at := options.Clock(*s); !at.IsZero() {
		s.clock = exactClock(FromGPS, at)
	}
}

// instantsOf returns the moments at which a zone's clocks showed a time, the earlier first. A time that
// they skipped is that of a camera which has not been put forward.
func instantsOf(wall time.Time, zone *time.Location) (instants []time.Time) {
	var unchanged time.Time
	for _, away := range []time.Duration{-24 * time.Hour, 24 * time.Hour} {
		_, offset := wall.Add(away).In(zone).Zone()
		at := wall.Add(-time.Duration(offset) * time.Second).In(zone)
		if _, actual := at.Zone(); actual == offset && !slices.ContainsFunc(instants, at.Equal) {
			instants = append(instants, at)
		}
		if unchanged.IsZero() {
			unchanged = at
		}
	}
	if len(instants) == 0 {
		return []time.Time{unchanged}
	}
	return instants
}

func (c clock) add(seconds float64) clock {
	later := clock{from: c.from, wall: c.wall.Add(duration(seconds))}
	for _, at := range c.instants {
		later.instants = append(later.instants, at.Add(duration(seconds)))
	}
	return later
}

// since returns the seconds from another clock to this one. Only some cameras follow summer time, so
// it takes the reading that puts the two closest.
func (c clock) since(other clock) float64 {
	seconds := c.wall.Sub(other.wall).Seconds()
	for _, to := range c.instants {
		for _, from := range other.instants {
			if reading := to.Sub(from).Seconds(); math.Abs(reading) < math.Abs(seconds) {
				seconds = reading
			}
		}
	}
	return seconds
}

// minutes numbers those from so many seconds before the time to so many after, under each of its readings.
func (c clock) minutes(before, after int64) (minutes []int64) {
	if c.from == "" {
		return nil
	}
	for _, at := range append([]time.Time{c.wall}, c.instants...) {
		for minute := (at.Unix() - before) / 60; minute <= (at.Unix()+after)/60; minute++ {
			minutes = append(minutes, minute)
		}
	}
	return minutes
}

// setStart goes by the first segment whose time has only one meaning.
func (d *Drive) setStart() {
	var offset float64
	for i, s := range d.Segments {
		if i > 0 {
			offset += d.Segments[i-1].Seconds + s.Lead
		}
		if s.clock.wall.Year() < firstYear || i > 0 && len(s.clock.instants) > 1 {
			continue
		}
		d.Start, d.Clock, d.Ambiguous = s.clock.instants[0].Add(-duration(offset)), s.clock.from, len(s.clock.instants) > 1
		if !d.Ambiguous {
			return
		}
	}
}

// SetByGPS moves the drive's start to what its fixes say. Some cameras write their own clock into those. If
// they agree with the names in a zone that is not UTC, they cannot be UTC, and it reports that they are local.
func (d *Drive) SetByGPS(start time.Time, source string) (local bool) {
	const drift = 5 * time.Minute
	agrees := func(with time.Time) bool { return start.Sub(with).Abs() < drift }
	_, seconds := d.Start.Zone()
	ahead := time.Duration(seconds) * time.Second
	secondTime := d.Ambiguous && agrees(d.Start.Add(time.Hour)) // in the repeated hour
	local = d.Clock == fromName && ahead != 0 && agrees(d.Start.Add(ahead)) && !secondTime
	if local {
		d.Start, d.Clock = start.Add(-ahead), source+asLocal
	} else {
		d.Start, d.Clock, d.Ambiguous = start, source, false
	}
	return local
}

// WithLocalHeader returns the drive as it is if its camera wrote local time as creation_time, which should be
// UTC. It reports whether that moves it.
func (d Drive) WithLocalHeader(zone *time.Location) (Drive, bool) {
	if d.Clock != fromCreation {
		return d, false
	}
	written, instants := d.Start, instantsOf(d.Start.UTC(), cmp.Or(zone, time.Local))
	d.Start, d.Clock, d.Ambiguous = instants[0], fromCreation+asLocal, len(instants) > 1
	return d, !d.Start.Equal(written)
}

func duration(seconds float64) time.Duration {
	return time.Duration(math.Round(seconds*1e6)) * time.Microsecond
}
