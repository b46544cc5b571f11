package card

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"time"
)

// maxCandidates bounds the files that one is compared with, since a camera without a clock gives all the same time.
const maxCandidates = 16

// confirm returns where a file begins in an original, if it shows the same. Two files that the outputs
// hold are not looked at, since neither is imported whatever the answer.
func (c *Card) confirm(claimed claim) (at float64, holds bool) {
	if c.held(*claimed.file) && c.held(*claimed.original) {
		return claimed.at, true
	}
	return c.check(claimed)
}

// withoutPreviews leaves out a camera's digest of the other files in a folder, if there are any.
func (c *Card) withoutPreviews(segments []*Segment) []*Segment {
	filmed := map[string]bool{}
	for _, s := range segments {
		filmed[s.folder()] = filmed[s.folder()] || !s.preview
	}
	return slices.DeleteFunc(segments, func(s *Segment) bool {
		if s.preview && filmed[s.folder()] {
			c.Previews = append(c.Previews, s.Path)
			return true
		}
		return false
	})
}

// withoutRepeats keeps the most whole of the files that have one ID, which covers only their ends.
func (c *Card) withoutRepeats(segments []*Segment) []*Segment {
	type key struct {
		id, camera string
		track      int
		small      bool
	}
	kept := map[key]*Segment{}
	return slices.DeleteFunc(segments, func(s *Segment) bool {
		k := key{s.ID, s.camera, s.Index, s.small}
		first := kept[k]
		if first == nil {
			kept[k] = s
			return false
		}
		if !c.held(*s) || !c.held(*first) {
			switch firstAdds, adds := c.compareBytes(first.Path, s.Path); {
			case firstAdds && adds: // both are imported, and must be told apart
				for kept[k] != nil {
					k.id += "+"
				}
				s.ID, kept[k] = k.id, s
				return false
			case adds:
				*first, *s = *s, *first
			}
		}
		first.lockFor(s, 0)
		c.Repeats = append(c.Repeats, s.Path)
		return true
	})
}

// withoutTwins leaves out low-resolution twins. One stands in for a full-size file that is missing or broken.
func (c *Card) withoutTwins(segments []*Segment) []*Segment {
	fullSize := map[string][]*Segment{}
	return slices.DeleteFunc(segments, func(s *Segment) bool {
		for _, full := range slices.Concat(fullSize[s.moment(0)], fullSize[s.moment(-1)], fullSize[s.moment(1)]) {
			if !s.mayBeTwinOf(full) {
				continue
			}
			if at, holds := c.confirm(claim{file: s, original: full, twin: true}); holds {
				c.Twins, full.Copies = append(c.Twins, s.Path), append(full.Copies, s.ID)
				full.lockFor(s, at)
				return true
			}
		}
		if moment := s.moment(0); !s.small && len(fullSize[moment]) < maxCandidates {
			fullSize[moment] = append(fullSize[moment], s)
		}
		return false
	})
}

// moment is equal for one camera's files of the same chapter, time or name, once so many seconds are added.
func (n name) moment(later int64) string {
	switch {
	case n.recording != "":
		return fmt.Sprintln(n.series(), n.recording, n.chapter, later)
	case n.wall.IsZero():
		return fmt.Sprintln(n.series(), n.stem, later)
	}
	return fmt.Sprintln(n.series(), n.wall.Unix()+later)
}

func (s *Segment) mayBeTwinOf(full *Segment) bool {
	return s.Seconds <= full.Seconds+resolution && (s.small || s.stem == full.stem && s.Width < full.Width)
}

// withoutExcerpts leaves out a locked file if the camera's ordinary files show all of it.
func (c *Card) withoutExcerpts(segments []*Segment) []*Segment {
	ordinary := map[string][]*Segment{}
	for _, s := range segments {
		if !s.event && !s.lapse && s.clock.from != "" {
			ordinary[s.series()] = append(ordinary[s.series()], s)
		}
	}
	for _, series := range ordinary {
		slices.SortStableFunc(series, func(a, b *Segment) int { return a.clock.wall.Compare(b.clock.wall) })
	}
	return slices.DeleteFunc(segments, func(s *Segment) bool {
		if !s.event || s.clock.from == "" {
			return false
		}
		others := s.during(ordinary[s.series()])
		// The names alone rule out most, such as a file that was locked in its turn.
		if s.cover(others, resolution, func(claimed claim) (float64, bool) { return claimed.at, true }) == nil {
			return false
		}
		parts := s.cover(others, 1.5/s.FPS, c.confirm)
		if parts == nil {
			return false
		}
		for _, part := range parts {
			part.original.lockFor(s, part.at)
		}
		last := parts[len(parts)-1].original
		last.Copies = slices.Concat(last.Copies, s.Copies, []string{s.ID})
		if !c.held(*s) { // or it may not have been compared, and is not to be called a copy
			c.Repeats = append(c.Repeats, s.Path)
		}
		return true
	})
}

// during picks from files that are in order of time those which may share some of the segment's.
func (s *Segment) during(others []*Segment) []*Segment {
	after := func(at time.Time) int {
		return sort.Search(len(others), func(i int) bool { return others[i].clock.wall.After(at) })
	}
	first, end := after(s.clock.wall), after(s.clock.wall.Add(duration(s.Seconds+resolution)))
	return others[max(first-maxCandidates, 0):min(end, first+maxCandidates)]
}

// cover returns the places of the segment in the others that have all of it between them, with no hole as long
// as slack. It is nil if they do not.
func (s *Segment) cover(others []*Segment, slack float64, confirm func(claim) (float64, bool)) (parts []claim) {
	var covered float64
	for _, other := range others {
		part := claim{file: s, original: other, at: s.clock.wall.Sub(other.clock.wall).Seconds()}
		if from, to := part.shared(part.at); from >= covered+slack+resolution || to <= covered-resolution {
			continue
		}
		var holds bool
		part.at, holds = confirm(part)
		if from, to := part.shared(part.at); holds && from < covered+slack && to > covered {
			parts, covered = append(parts, part), to
		}
		if s.Seconds-covered < min(slack, s.Seconds/2) {
			return parts
		}
	}
	return nil
}

// bestFirst puts first the file that is kept of several with the same footage.
func bestFirst(a, b *Segment) int {
	return cmp.Or(compareBools(a.small, b.small), b.Width*b.Height-a.Width*a.Height, compareBools(a.event, b.event))
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}
