package card

import (
	"cmp"
	"maps"
	"math"
	"path/filepath"
	"slices"
)

// All are in seconds.
const (
	maxPause = 60
	// maxOverlap allows for the run-up that an event's file repeats. More than that is a second
	// camera, or a clock that was set back, and none of it may be left out.
	maxOverlap = 15
	// resolution is that of the times in names and headers.
	resolution = 1
)

// A chain is a drive that is being put together.
type chain struct {
	segments []*Segment
	end      clock
}

func (c *chain) last() *Segment { return c.segments[len(c.segments)-1] }

func (c *Card) join(segments []*Segment) {
	byCamera := map[string][]*Segment{}
	for _, s := range segments {
		byCamera[s.series()] = append(byCamera[s.series()], s)
	}
	findFronts(segments)
	for _, camera := range slices.Sorted(maps.Keys(byCamera)) {
		for _, chain := range chainsOf(byCamera[camera]) {
			dropRounding(chain.segments)
			c.Drives = append(c.Drives, driveOf(chain.segments))
		}
	}
	slices.SortStableFunc(c.Drives, func(a, b Drive) int {
		x, y := a.Segments[0], b.Segments[0]
		return cmp.Or(a.Start.Compare(b.Start), cmp.Compare(x.recording, y.recording), x.chapter-y.chapter, compareBools(b.Forward(), a.Forward()))
	})
}

// chainsOf joins one camera's segments: first the chapters of each recording, and then by their clocks.
func chainsOf(segments []*Segment) (chains []*chain) {
	pieces := recordingsOf(segments)
	slices.SortStableFunc(pieces, func(a, b *chain) int {
		x, y := a.segments[0], b.segments[0]
		return cmp.Or(x.clock.wall.Compare(y.clock.wall), compareBools(x.event, y.event), cmp.Compare(y.Seconds, x.Seconds), cmp.Compare(x.Path, y.Path))
	})
	markLapses(pieces)
	for _, piece := range pieces {
		if !attach(chains, piece) {
			chains = append(chains, piece)
		}
	}
	// In the hour that is repeated, a drive's later files have the earlier names.
	for i := len(chains) - 1; i >= 0; i-- {
		others := slices.Delete(slices.Clone(chains), i, i+1)
		if len(chains[i].segments[0].clock.instants) > 1 && attach(others, chains[i]) {
			chains = others
		}
	}
	return chains
}

func recordingsOf(segments []*Segment) (chains []*chain) {
	slices.SortStableFunc(segments, func(a, b *Segment) int {
		return cmp.Or(cmp.Compare(a.recording, b.recording), cmp.Compare(a.folder(), b.folder()), a.chapter-b.chapter, cmp.Compare(a.Path, b.Path))
	})
	for i, s := range segments {
		if i > 0 && s.recording != "" && s.recording == segments[i-1].recording && s.folder() == segments[i-1].folder() {
			before, current := segments[i-1], chains[len(chains)-1]
			if lead := float64(s.chapter-before.chapter-1) * before.Seconds; lead >= 0 && lead <= maxPause+resolution {
				s.Lead, s.clock = lead, current.end.add(lead)
				current.segments, current.end = append(current.segments, s), s.clock.add(s.Seconds)
				continue
			}
		}
		chains = append(chains, &chain{[]*Segment{s}, s.clock.add(s.Seconds)})
	}
	return chains
}

// folder is where all the chapters of a recording are.
func (s *Segment) folder() string {
	if s.route {
		return filepath.Dir(filepath.Dir(s.Path))
	}
	return filepath.Dir(s.Path)
}

// markLapses finds the parking files that may be sped up: those that lack the sound which the camera
// records, or after whose end the next file begins late. One that ends a series is like the others.
func markLapses(pieces []*chain) {
	hasSound := slices.ContainsFunc(pieces, func(c *chain) bool { return c.last().sound })
	for i, piece := range pieces {
		s := piece.last()
		switch {
		case !s.parking || s.lapse:
		case hasSound && !s.sound:
			s.lapse = true
		case i > 0 && pieces[i-1].last().parking && !pieces[i-1].pausesBefore(piece):
			s.lapse = pieces[i-1].last().lapse
		case i+1 < len(pieces):
			s.lapse = piece.pausesBefore(pieces[i+1])
		default:
			s.lapse = i > 0 && pieces[i-1].last().lapse
		}
	}
}

func (c *chain) pausesBefore(next *chain) bool {
	return next.segments[0].clock.since(c.end) > c.last().Seconds/2+resolution
}

// attach adds a piece to the chain that it follows most closely, if it follows any.
func attach(chains []*chain, piece *chain) bool {
	first := piece.segments[0]
	var best *chain
	var least float64
	for _, c := range chains {
		lead, follows := c.leadOf(first)
		// Whole seconds are compared, so that the counter decides between two drives with the same times.
		misfit := math.Floor(math.Abs(lead))
		if first.counter-c.last().counter < 0 || first.counter-c.last().counter > 4 {
			misfit += 0.5
		}
		if follows && (best == nil || misfit < least) {
			best, least = c, misfit
		}
	}
	if best == nil {
		return false
	}
	first.Lead, _ = best.leadOf(first)
	best.segments, best.end = append(best.segments, piece.segments...), piece.end
	return true
}

func (c *chain) leadOf(next *Segment) (lead float64, follows bool) {
	last := c.last()
	if next.clock.from == "" || next.clock.from != c.end.from || next.lapse || last.lapse || !sameShape(last, next) {
		return 0, false
	}
	lead = next.clock.since(c.end)
	overlap := float64(maxOverlap)
	if next.clock.from == fromCreation { // which files that were exported together share
		overlap = min(2*resolution, last.Seconds/2)
	}
	return lead, lead <= maxPause && -lead <= overlap && -lead < min(last.Seconds, next.Seconds)-0.5/next.FPS
}

// sameShape allows for another resolution. Distances would be wrong in a picture that was stretched.
func sameShape(a, b *Segment) bool {
	return math.Abs(float64(a.Width*b.Height)/float64(a.Height*b.Width)-1) < 0.03
}

// dropRounding closes the joins that differ from 0 only because names have whole seconds. Such errors
// cancel out, whereas a camera that always overlaps by half a second keeps to one side.
func dropRounding(segments []*Segment) {
	var small []*Segment
	var sum float64
	for _, s := range segments[1:] {
		if math.Abs(s.Lead) < resolution-0.25/s.FPS {
			small, sum = append(small, s), sum+s.Lead
		}
	}
	if math.Abs(sum) >= resolution && math.Abs(sum) > 0.2*float64(len(small)) {
		return
	}
	for _, s := range small {
		s.Lead = 0
	}
}
