//go:build cgo

package decode

import (
	"math"
	"slices"
)

const (
	// restart is how far a timestamp must go back, in seconds, to count as a new start.
	restart = 1.0
	// rounding is the error of a container that counts in milliseconds.
	rounding = 1e-3
	// minJump is the least loss, in seconds, that is a hole without any damage. Cameras drop a frame or two
	// in the ordinary way, and so does trimming among B-frames.
	minJump = 0.3
	// neighbours is how many intervals on each side of a jump show the rate there.
	neighbours = 12
)

// A clock turns a decoder's timestamps, which may be missing, repeated or
// restarted, into offsets that start at 0 and rise strictly. All are in seconds.
type clock struct {
	interval     float64   // between frames, as the file declares it
	origin       float64   // the PTS of offset 0
	former       float64   // the origin before the last restart
	afterRestart int       // counts down the frames that follow it
	recent       []float64 // the last few offsets
}

// offset takes the next frame's PTS, which is NaN if it is not known.
func (c *clock) offset(pts float64) float64 {
	if len(c.recent) == 0 {
		if !math.IsNaN(pts) {
			c.origin = pts
		}
		c.recent = []float64{0}
		return 0
	}
	last := c.recent[len(c.recent)-1]
	next := last + c.usualInterval()
	if c.afterRestart--; c.afterRestart > 0 && pts-c.former > next-restart { // the restart was only an outlier
		c.origin, c.afterRestart = c.former, 0
	}
	t := pts - c.origin
	if !(t > last+1e-5) {
		if t < last-restart { // as where recordings were joined
			c.former, c.origin, c.afterRestart = c.origin, pts-next, damageWindow
		}
		t = next
	}
	c.recent = append(c.recent[max(0, len(c.recent)-neighbours):], t)
	return micros(t)
}

// skipOne starts the clock again, so that one frame is missing before the next, which has the given PTS.
func (c *clock) skipOne(pts float64) {
	if !math.IsNaN(pts) {
		c.origin, c.afterRestart = c.origin+pts-c.expected()-c.usualInterval(), 0
	}
}

func micros(seconds float64) float64 { return math.Round(seconds*1e6) / 1e6 }

// expected is the PTS that the next frame would have at the recent rate.
func (c *clock) expected() float64 {
	if len(c.recent) == 0 {
		return math.NaN()
	}
	return c.origin + c.recent[len(c.recent)-1] + c.usualInterval()
}

func (c *clock) usualInterval() float64 { return usualInterval(intervalsOf(c.recent), c.interval) }

// usualInterval is the median of the last few intervals, or the declared one if the two differ only by a
// container's rounding to milliseconds.
func usualInterval(intervals []float64, declared float64) float64 {
	const remembered = 5
	if len(intervals) == 0 {
		return declared
	}
	sorted := slices.Sorted(slices.Values(intervals[max(0, len(intervals)-remembered):]))
	if median := sorted[(len(sorted)-1)/2]; math.Abs(median-declared) > rounding {
		return median
	}
	return declared
}

func intervalsOf(times []float64) (intervals []float64) {
	for i := 1; i < len(times); i++ {
		intervals = append(intervals, times[i]-times[i-1])
	}
	return intervals
}

// framesLost counts the frames that are missing from the time between two, given the intervals on either side.
// Without damage, only a long jump in a steady rate has lost any.
func framesLost(elapsed float64, before, after []float64, declared float64, damaged bool) int {
	around := slices.Sorted(slices.Values(slices.Concat(before, after)))
	interval, steady := declared, true
	if len(around) > 0 {
		median := around[(len(around)-1)/2]
		var sum, count float64
		for _, each := range around {
			if math.Abs(each-median) < median/2 {
				sum, count = sum+each, count+1
			}
		}
		steady = count >= 0.7*float64(len(around))
		if count > 0 && math.Abs(sum/count-declared) > declared/100 {
			interval = sum / count
		}
	}
	// Several such jumps close together are a slower rate.
	alike := 0
	for _, each := range around {
		if each-interval >= minJump && each > elapsed/3 {
			alike++
		}
	}
	steady = steady && alike < 2
	slowsDown := len(after) >= 3 && elapsed < 1.5*slices.Min(after[:3])
	if slowsDown || !damaged && (!steady || elapsed-interval < minJump) {
		return 0
	}
	return max(int(math.Round(elapsed/interval))-1, 0)
}

// A sampler takes one frame for each tick of the wanted rate, and none twice.
type sampler struct {
	fps   float64
	early float64 // how long before a tick a frame may stand for it
	tick  float64 // the last one served
}

func newSampler(sourceFPS, fps float64) *sampler {
	// Half a frame would take the nearest one and absorb the most jitter. A
	// little less keeps rounding from deciding the ties of 30 → 12.
	return &sampler{fps: fps, early: 0.45 / max(sourceFPS, fps), tick: -1}
}

// beginAt counts as served the ticks that came before an offset.
func (s *sampler) beginAt(offset, sourceFPS float64) {
	if offset > 0 {
		s.tick = s.tickAt(offset - 1/sourceFPS)
	}
}

func (s *sampler) tickAt(offset float64) float64 { return math.Floor((offset + s.early) * s.fps) }

func (s *sampler) takes(offset float64) bool {
	tick := s.tickAt(offset)
	if s.fps != 0 && tick <= s.tick {
		return false
	}
	// One missed tick can still be served, so that a late frame does not cause the next to be skipped.
	s.tick = max(s.tick+1, tick-1)
	return true
}
