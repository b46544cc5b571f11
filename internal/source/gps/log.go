package gps

import (
	"cmp"
	"math"
	"slices"
	"time"

	"roadstream/event"
)

const (
	standingMetres = 25  // how far the fixes of a standing car may wander
	baseline       = 0.5 // seconds on each side of a fix, so that a fast receiver's noise is not taken for motion
	creeping       = 0.5 // m/s, below which the direction is noise
)

// fix is one reading of a receiver. Its speed and heading are NaN if it does not give them.
type fix struct {
	event.Position
	at   float64   // seconds on its log's clock
	time time.Time // zero if unknown
	void bool      // the receiver said that it did not know where it was
}

func newFix(lat, lon float64) fix {
	// Receivers without a fix often write 0, 0.
	valid := math.Abs(lat) <= 90 && math.Abs(lon) <= 180 && (math.Abs(lat) > 1e-6 || math.Abs(lon) > 1e-6)
	return fix{Position: event.Position{Lat: lat, Lon: lon, Speed: math.NaN(), Heading: math.NaN()}, void: !valid}
}

func (f *fix) dropImplausibleMotion() {
	if !(f.Speed >= 0 && f.Speed < 1000) {
		f.Speed = math.NaN()
	}
	if !(math.Abs(f.Heading) <= 360) {
		f.Heading = math.NaN()
	}
}

func isValid(f fix) bool { return !f.void }

// log is a receiver's fixes, in order. At least one is valid.
type log struct {
	fixes  []fix
	epoch  time.Time // when at is 0; zero if unknown
	synced bool      // at is the offset in the video
	maxGap float64   // the most seconds between fixes that are interpolated

	byVideo map[string][]fix // if the fixes name their videos
}

// timedLog orders fixes by their times. It returns nil if none is valid.
func timedLog(fixes []fix) *log {
	valid := slices.DeleteFunc(slices.Clone(fixes), func(f fix) bool { return f.void || f.time.IsZero() })
	if len(valid) == 0 {
		return nil
	}
	byTime := func(a, b fix) int { return a.time.Compare(b.time) }
	// Until its first fix, a receiver's clock may be years out.
	const warmUp = 15 * time.Minute
	from, to := slices.MinFunc(valid, byTime).time.Add(-warmUp), slices.MaxFunc(valid, byTime).time.Add(warmUp)
	fixes = slices.DeleteFunc(fixes, func(f fix) bool { return f.time.IsZero() || f.time.Before(from) || f.time.After(to) })
	epoch := slices.MinFunc(fixes, byTime).time
	for i := range fixes {
		fixes[i].at = fixes[i].time.Sub(epoch).Seconds()
	}
	return newLog(fixes, epoch)
}

// syncedLog is for fixes whose offsets in the video are known. It returns nil if none is valid.
func syncedLog(fixes []fix) *log {
	if !slices.ContainsFunc(fixes, isValid) {
		return nil
	}
	var epoch time.Time
	if i := slices.IndexFunc(fixes, func(f fix) bool { return !f.void && !f.time.IsZero() }); i >= 0 {
		epoch = fixes[i].time.Add(-duration(fixes[i].at))
	}
	l := newLog(fixes, epoch)
	l.synced = true
	return l
}

func newLog(fixes []fix, epoch time.Time) *log {
	slices.SortStableFunc(fixes, func(a, b fix) int { return cmp.Compare(a.at, b.at) })
	l := &log{epoch: epoch}
	var steps []float64
	for _, f := range fixes {
		switch last := len(l.fixes) - 1; {
		case last < 0:
			l.fixes = append(l.fixes, f)
		case f.at > l.fixes[last].at:
			steps = append(steps, f.at-l.fixes[last].at)
			l.fixes = append(l.fixes, f)
		case l.fixes[last].void:
			l.fixes[last] = f
		}
	}
	// Dashcams log each second, and some phones only twice a minute.
	l.maxGap = 5
	if slices.Sort(steps); len(steps) > 0 {
		l.maxGap = min(max(l.maxGap, 3*steps[(len(steps)-1)/2]), 60)
	}
	l.deriveMotion()
	return l
}

func (l *log) span() float64 { return l.fixes[len(l.fixes)-1].at - l.fixes[0].at }

// moves reports whether the fixes are further apart than a standing receiver's.
func (l *log) moves() bool {
	first := l.fixes[slices.IndexFunc(l.fixes, isValid)]
	return slices.ContainsFunc(l.fixes, func(f fix) bool {
		metres, _ := course(first.Position, f.Position)
		return !f.void && metres > standingMetres
	})
}

// joined reports whether the way from fix i to the next is known. It is not in a tunnel.
func (l *log) joined(i int) bool {
	if i < 0 || i+1 >= len(l.fixes) || l.fixes[i].void || l.fixes[i+1].void {
		return false
	}
	gap := l.fixes[i+1].at - l.fixes[i].at
	if gap <= l.maxGap {
		return true
	}
	metres, _ := course(l.fixes[i].Position, l.fixes[i+1].Position)
	return gap <= 300 && metres <= standingMetres // many loggers pause while the car stands
}

// deriveMotion gives a speed and a heading to the fixes that lack them.
func (l *log) deriveMotion() {
	for i := range l.fixes {
		f := &l.fixes[i]
		f.dropImplausibleMotion()
		if f.void || !math.IsNaN(f.Speed+f.Heading) {
			continue
		}
		from, to := i, i
		for i-from < 50 && f.at-l.fixes[from].at < baseline && l.joined(from-1) {
			from--
		}
		for to-i < 50 && l.fixes[to].at-f.at < baseline && l.joined(to) {
			to++
		}
		f.setMotion(l.fixes[from].Position, l.fixes[to].Position, l.fixes[to].at-l.fixes[from].at)
	}
	l.holdHeadings()
}

// setMotion fills in what a fix lacks, from a way that took so many seconds.
func (f *fix) setMotion(from, to event.Position, seconds float64) {
	metres, heading := course(from, to)
	speed := metres / max(seconds, 1e-3)
	if math.IsNaN(f.Speed) {
		f.Speed = speed
	}
	if math.IsNaN(f.Heading) && speed >= creeping {
		f.Heading = heading
	}
}

// holdHeadings keeps a standing car pointed the way that it last went, or else first goes.
func (l *log) holdHeadings() {
	known := func(f fix) bool { return !f.void && !math.IsNaN(f.Heading) }
	var heading float64
	if first := slices.IndexFunc(l.fixes, known); first >= 0 {
		heading = l.fixes[first].Heading
	}
	for i, f := range l.fixes {
		if known(f) {
			heading = f.Heading
		}
		l.fixes[i].Heading = heading
	}
}

func duration(seconds float64) time.Duration {
	return time.Duration(math.Round(seconds*1e6)) * time.Microsecond
}
