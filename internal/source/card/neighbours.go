package card

import (
	"math"
	"slices"
)

// findFronts lets the other cameras share the front one's GPS.
func findFronts(segments []*Segment) {
	type moment struct {
		vehicle, recording string
		chapter            int
		second             int64
	}
	fronts := map[moment]*Segment{}
	for _, s := range segments {
		if s.camera == front {
			fronts[moment{s.vehicle, s.recording, s.chapter, s.wall.Unix()}] = s
		}
	}
	for _, s := range segments {
		if s.camera == front || s.Index > 0 || s.wall.IsZero() && s.recording == "" {
			continue
		}
		for _, away := range []int64{0, -1, 1, -2, 2} {
			if s.Front == nil {
				s.Front, s.FrontLater = fronts[moment{s.vehicle, s.recording, s.chapter, s.wall.Unix() + away}], float64(away)
			}
		}
	}
}

// successor returns the ID of the segment that came straight after a broken file. It is "" if the
// recording ended there, or if another file has the same footage.
func successor(broken name, segments []*Segment) string {
	if broken.small || broken.wall.IsZero() && broken.recording == "" {
		return ""
	}
	others := slices.DeleteFunc(slices.Clone(segments), func(s *Segment) bool {
		return s.series() != broken.series() || s.recording != broken.recording
	})
	if slices.ContainsFunc(others, func(s *Segment) bool { return s.wall.Equal(broken.wall) && s.chapter == broken.chapter }) {
		return ""
	}
	if i := slices.IndexFunc(others, func(s *Segment) bool { return s.follows(broken, others) }); i >= 0 {
		return others[i].ID
	}
	return ""
}

// follows reports whether a file is the next chapter, or began after a length that the camera's files have.
func (n name) follows(before name, others []*Segment) bool {
	if n.recording != "" {
		return n.recording == before.recording && n.chapter == before.chapter+1
	}
	after := n.wall.Sub(before.wall).Seconds()
	return after > 0 && slices.ContainsFunc(others, func(s *Segment) bool {
		return !s.parking && s.series() == n.series() && math.Abs(after-s.Seconds) <= 2*resolution
	})
}

// isFailing reports whether a camera went on after a broken file, and has left nothing whole since.
func (c *Card) isFailing(broken name, segments []*Segment) bool {
	return !broken.small && !broken.wall.IsZero() &&
		!slices.ContainsFunc(segments, func(s *Segment) bool { return s.series() == broken.series() && !s.wall.Before(broken.wall) }) &&
		slices.ContainsFunc(c.Broken, func(b Broken) bool { return b.name.series() == broken.series() && b.name.follows(broken, segments) })
}
