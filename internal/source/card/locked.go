package card

import (
	"math"
	"slices"
)

// LockedAt reports whether the camera locked the footage at an offset in the segment: in this file, or in another.
func (s Segment) LockedAt(offset float64) bool {
	return s.event || slices.ContainsFunc(s.locked, func(span [2]float64) bool { return span[0] <= offset && offset < span[1] })
}

// Locked reports whether the camera locked a file that is a source by itself.
func Locked(path string) bool { return nameAlone(path).event }

// shareLocks marks a locked file's footage in the camera's other files, since those are played in its place.
func shareLocks(segments []*Segment) {
	for _, locked := range segments {
		if !locked.event {
			continue
		}
		for _, s := range segments {
			from := locked.wall.Sub(s.wall).Seconds()
			shared := min(from+locked.Seconds, s.Seconds) - max(from, 0)
			switch {
			case s.event:
			case s.ID == locked.ID:
				s.locked = append(s.locked, [2]float64{math.Inf(-1), math.Inf(1)})
			case !s.wall.IsZero() && !s.lapse && shared >= min(resolution, locked.Seconds/2) && s.series() == locked.series():
				s.locked = append(s.locked, [2]float64{from, from + locked.Seconds})
			}
		}
	}
}
