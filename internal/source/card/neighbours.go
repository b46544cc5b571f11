package card

import (
	"cmp"
	"slices"
	"sort"
	"time"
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

// placeBroken finds what came after each broken file.
func (c *Card) placeBroken(segments []*Segment) {
	whole, broken := slices.Clone(segments), slices.Clone(c.Broken)
	slices.SortStableFunc(whole, func(a, b *Segment) int { return inSequence(a.name, b.name) })
	slices.SortStableFunc(broken, func(a, b Broken) int { return inSequence(a.name, b.name) })
	lengths, latest := usualLengths{}, map[string]time.Time{}
	for _, s := range segments {
		if !s.parking {
			lengths[s.series()] = append(lengths[s.series()], s.Seconds)
		}
		if s.wall.After(latest[s.series()]) {
			latest[s.series()] = s.wall
		}
	}
	for _, series := range lengths {
		slices.Sort(series)
	}
	for i := range c.Broken {
		b := &c.Broken[i]
		if b.name.small || b.name.wall.IsZero() && b.name.recording == "" {
			continue
		}
		// If another file has the same footage, that is the one found, and it does not follow.
		next := sort.Search(len(whole), func(k int) bool { return inSequence(whole[k].name, b.name) >= 0 })
		if next < len(whole) && lengths.follows(whole[next].name, b.name) {
			b.Within = whole[next].ID
		}
		// The card is failing if the camera went on, and has left nothing whole since.
		next = sort.Search(len(broken), func(k int) bool { return inSequence(broken[k].name, b.name) > 0 })
		if next < len(broken) && lengths.follows(broken[next].name, b.name) && latest[b.name.series()].Before(b.name.wall) {
			b.Grave = true
		}
	}
}

// inSequence orders each camera's files as they were recorded.
func inSequence(a, b name) int {
	return cmp.Or(cmp.Compare(a.vehicle, b.vehicle), cmp.Compare(a.camera, b.camera),
		cmp.Compare(a.recording, b.recording), a.chapter-b.chapter, a.wall.Compare(b.wall))
}

// usualLengths has the seconds of each camera's files, in order.
type usualLengths map[string][]float64

// follows reports whether a file is the next chapter, or began after a length that the camera's files have.
func (u usualLengths) follows(n, before name) bool {
	switch {
	case n.series() != before.series() || n.recording != before.recording:
		return false
	case n.recording != "":
		return n.chapter == before.chapter+1
	}
	after, lengths := n.wall.Sub(before.wall).Seconds(), u[n.series()]
	i := sort.SearchFloat64s(lengths, after-2*resolution)
	return after > 0 && i < len(lengths) && lengths[i] <= after+2*resolution
}
