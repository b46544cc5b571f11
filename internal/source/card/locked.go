package card

import "slices"

// LockedAt reports whether the camera locked the footage at an offset in the segment: in this file, or in another.
func (s Segment) LockedAt(offset float64) bool {
	return s.event || slices.ContainsFunc(s.locked, func(span [2]float64) bool { return span[0] <= offset && offset < span[1] })
}

// HasLocked reports whether the camera locked any of the drive's footage.
func (d Drive) HasLocked() bool {
	return slices.ContainsFunc(d.Segments, func(s Segment) bool { return s.event || len(s.locked) > 0 })
}

// Locked reports whether the camera locked a file that is a source by itself.
func Locked(path string) bool { return nameAlone(path).event }

// lockFor marks the footage of a file that is locked, and begins at an offset in the segment that is played in its place.
func (s *Segment) lockFor(file *Segment, at float64) {
	for _, span := range file.locked {
		s.locked = append(s.locked, [2]float64{at + span[0], at + span[1]})
	}
	if file.event {
		at -= 0.5 / s.FPS // so that rounding moves no frame across an end
		s.locked = append(s.locked, [2]float64{at, at + file.Seconds})
	}
}
