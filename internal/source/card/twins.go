package card

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// withoutCopies leaves out second copies of a file, and low-resolution twins. A twin stands in for a
// full-size file that is missing or broken.
func (c *Card) withoutCopies(segments []*Segment) []*Segment {
	// The best of each comes first.
	slices.SortStableFunc(segments, func(a, b *Segment) int {
		return cmp.Or(compareBools(a.small, b.small), b.Width*b.Height-a.Width*a.Height, compareBools(a.event, b.event))
	})
	seen, kept := map[string]bool{}, map[string][]*Segment{}
	return slices.DeleteFunc(segments, func(s *Segment) bool {
		id, camera := fmt.Sprint(s.ID, " ", s.Index, " ", s.camera), s.series()
		switch full := slices.IndexFunc(kept[camera], s.isTwinOf); {
		case full >= 0:
			c.Twins = append(c.Twins, s.Path)
			kept[camera][full].Copies = append(kept[camera][full].Copies, s.ID)
		case seen[id]:
			c.Repeats = append(c.Repeats, s.Path)
		default:
			seen[id], kept[camera] = true, append(kept[camera], s)
			return false
		}
		return true
	})
}

func (s *Segment) isTwinOf(full *Segment) bool {
	switch {
	case full.small || math.Abs(s.Seconds-full.Seconds) > max(2, s.Seconds/10) && s.Seconds > full.Seconds:
		return false
	case !s.small:
		return s.stem == full.stem && s.chapter == full.chapter && s.Width < full.Width
	case s.recording != "":
		return s.recording == full.recording && s.chapter == full.chapter
	}
	return s.stem == full.stem || !s.wall.IsZero() && s.wall.Sub(full.wall).Abs().Seconds() <= 1
}

// withoutExcerpts leaves out an event's file if the camera's ordinary files hold all of it.
func (c *Card) withoutExcerpts(segments []*Segment) []*Segment {
	ordinary := slices.DeleteFunc(slices.Clone(segments), func(s *Segment) bool { return s.event || s.lapse || s.wall.IsZero() })
	slices.SortStableFunc(ordinary, func(a, b *Segment) int { return a.wall.Compare(b.wall) })
	return slices.DeleteFunc(segments, func(s *Segment) bool {
		if !s.event {
			return false
		}
		last := s.coveredUpTo(ordinary)
		if last != nil {
			c.Repeats = append(c.Repeats, s.Path)
			last.Copies = slices.Concat(last.Copies, s.Copies, []string{s.ID})
		}
		return last != nil
	})
}

// coveredUpTo takes the others in order of time. It returns the one that completes the segment's footage, or nil.
func (s *Segment) coveredUpTo(others []*Segment) *Segment {
	var covered float64
	for _, other := range others {
		if from := other.wall.Sub(s.wall).Seconds(); from < covered+resolution && other.series() == s.series() {
			covered = max(covered, from+other.Seconds)
		}
		if s.Seconds-covered < min(resolution, s.Seconds/2) {
			return other
		}
	}
	return nil
}

// series is equal for the files of one camera.
func (n name) series() string { return n.vehicle + "\x00" + n.camera }

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}
