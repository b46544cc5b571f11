//go:build cgo

package decode

import (
	"math"
	"slices"
	"time"
)

// A captureClock tells when a camera took each frame, in seconds since the clock began. Timestamps
// alone drift, and arrivals alone make a backlog look fresh. So a frame's time is its timestamp,
// plus the least delay that any recent frame arrived with.
type captureClock struct {
	began        time.Time
	pts, arrival float64 // the last frame's
	steady       float64 // time that passed in both, which a stall and its burst do not add to
	delays       []delay // those that may yet be the least, in rising order

	frames        int
	first, offset float64 // when frame 1 was captured, and how much later the last
}

type delay struct{ steady, seconds float64 }

func newCaptureClock() captureClock { return captureClock{began: time.Now()} }

func (c *captureClock) now() float64 { return time.Since(c.began).Seconds() }

// captured is never later than the arrival.
func (c *captureClock) captured(pts, arrival float64) float64 {
	const remembered = 2.0
	if pts == c.pts || pts < c.pts-restart { // stuck, or started again
		c.delays = nil
	}
	c.steady += max(0, min(pts-c.pts, arrival-c.arrival))
	c.pts, c.arrival = pts, arrival
	latest := delay{c.steady, arrival - pts}
	c.delays = append(slices.DeleteFunc(c.delays, func(d delay) bool {
		return d.steady < c.steady-remembered || d.seconds >= latest.seconds
	}), latest)
	return pts + c.delays[0].seconds
}

// frame numbers the next frame, given what captured said of it.
func (c *captureClock) frame(captured float64) Frame {
	c.frames++
	if c.frames == 1 {
		c.first = captured
	} else {
		c.offset = max(captured-c.first, c.offset+1e-3)
	}
	// By its age, so that the time follows the wall clock when that is set.
	age := time.Duration((c.now() - c.first - c.offset) * float64(time.Second))
	return Frame{Number: c.frames, Offset: math.Round(c.offset*1e6) / 1e6, Captured: time.Now().Add(-age)}
}
