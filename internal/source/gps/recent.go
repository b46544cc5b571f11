package gps

import (
	"math"
	"slices"
	"sort"
	"time"

	"roadstream/event"
)

const (
	// staleAfter lets a receiver that reports each second lose a sentence.
	staleAfter = 3 * time.Second
	// keptFixes covers the frames that wait in a decoder, even at 25 fixes a second.
	keptFixes = 1024
	// gentle is an acceleration, in m/s², that no rule takes for an incident.
	gentle = 1.0
)

// recent is the latest fixes of a live receiver. They are placed by their arrival, on the monotonic clock, so neither
// the machine's date nor the receiver's matters.
//
// A frame has only the fixes before it. To hold each one's speed would make steps, which look like hard braking, and
// to extrapolate would overshoot. So the speed goes from one fix to the next as on a card's track, but one fix late.
type recent []arrival

type arrival struct {
	fix
	came time.Time
	// The speed goes from that of the fix before to this one's between these times. They are equal for a first fix.
	from, until time.Time
	first       bool // no fix leads up to it
}

// add reports whether the fix is news. A receiver may give each one twice, or be stuck on one.
func (r *recent) add(f fix, now time.Time) bool {
	next, last := arrival{fix: f, came: now, from: now, until: now, first: true}, r.latest()
	if !f.void && !last.void && f.time.Equal(last.time) {
		return false
	}
	if !f.void {
		next.dropImplausibleMotion()
		r.deriveMotion(&next)
		next.follow(last)
	}
	*r = append((*r)[max(len(*r)-keptFixes+1, 0):], next)
	return true
}

func (r recent) latest() arrival {
	if len(r) == 0 {
		return arrival{fix: fix{void: true}}
	}
	return r[len(r)-1]
}

func (a arrival) usable(at time.Time) bool {
	return !a.void && !math.IsNaN(a.Speed) && at.Sub(a.came) < staleAfter
}

// follow times the change of speed since the last fix. It takes as long as it did by the receiver's clock, so that
// fixes which come unevenly do not make it steeper.
func (a *arrival) follow(last arrival) {
	took, backlog := a.time.Sub(last.time), max(last.until.Sub(a.came), 0)
	if took <= 0 || took > staleAfter { // the receiver has set its clock
		took = a.came.Sub(last.came)
	}
	burst := last.first && a.came.Sub(last.came) < took/4 // of old fixes, after a stall
	if !last.usable(a.came) || math.IsNaN(a.Speed) || burst || backlog > staleAfter {
		return
	}
	// A backlog is made up only while the speed is nearly steady.
	least := min(took, duration(math.Abs(a.Speed-last.Speed)/gentle))
	a.first, a.from = false, a.came.Add(backlog)
	a.until = a.from.Add(max(took-backlog, least))
}

// deriveMotion gives a speed and a heading to a fix that lacks them, from the fix of about a second before.
func (r recent) deriveMotion(a *arrival) {
	for _, before := range slices.Backward(r) {
		took := a.time.Sub(before.time)
		if before.void || took <= 0 || took > staleAfter {
			break
		}
		if took.Seconds() >= 2*baseline {
			a.setMotion(before.Position, a.Position, took.Seconds())
			break
		}
	}
	if math.IsNaN(a.Heading) { // a standing car points the way that it last went
		a.Heading = 0
		if last := r.latest(); !last.void {
			a.Heading = last.Heading
		}
	}
}

// at returns nil if there was no fix at that time.
func (r recent) at(when time.Time) *event.Position {
	i := sort.Search(len(r), func(i int) bool { return r[i].came.After(when) }) - 1
	if i < 0 || !r[i].usable(when) {
		return nil
	}
	position := advance(r[i].Position, when.Sub(r[i].came).Seconds())
	for i > 0 && r[i].from.After(when) {
		i--
	}
	position.Speed = r[i].Speed
	if a := r[i]; i > 0 && when.Before(a.until) {
		position.Speed = between(r[i-1].Position, a.Position, float64(when.Sub(a.from))/float64(a.until.Sub(a.from))).Speed
	}
	return rounded(position)
}
