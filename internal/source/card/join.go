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
	order    int // among its camera's
}

func (c *chain) last() *Segment { return c.segments[len(c.segments)-1] }

func (c *Card) join(segments []*Segment) {
	byCamera := map[string][]*Segment{}
	for _, s := range segments {
		byCamera[s.series()] = append(byCamera[s.series()], s)
	}
	findFronts(segments)
	for _, camera := range slices.Sorted(maps.Keys(byCamera)) {
		for _, chain := range c.chainsOf(byCamera[camera]) {
			dropRounding(chain.segments)
			c.confirmOverlaps(chain.segments)
			c.Drives = append(c.Drives, driveOf(chain.segments))
		}
	}
	slices.SortStableFunc(c.Drives, func(a, b Drive) int {
		x, y := a.Segments[0], b.Segments[0]
		return cmp.Or(a.Start.Compare(b.Start), cmp.Compare(x.recording, y.recording), x.chapter-y.chapter, compareBools(b.Forward(), a.Forward()))
	})
}

// chainsOf joins one camera's segments: first the chapters of each recording, and then by their clocks.
func (c *Card) chainsOf(segments []*Segment) (chains []*chain) {
	pieces := recordingsOf(segments)
	slices.SortStableFunc(pieces, func(a, b *chain) int {
		x, y := a.segments[0], b.segments[0]
		return cmp.Or(x.clock.wall.Compare(y.clock.wall), compareBools(x.event, y.event), cmp.Compare(y.Seconds, x.Seconds), cmp.Compare(x.Path, y.Path))
	})
	markLapses(pieces)
	ends := chainEnds{}
	for i, piece := range pieces {
		if piece.order = i; !c.attach(ends, piece) {
			chains = append(chains, piece)
			ends.add(piece)
		}
	}
	// In the hour that is repeated, a drive's later files have the earlier names.
	for _, later := range slices.Backward(chains) {
		if len(later.segments[0].clock.instants) > 1 && c.attach(ends, later) {
			later.segments = nil
		}
	}
	return slices.DeleteFunc(chains, func(merged *chain) bool { return merged.segments == nil })
}

// chainEnds finds chains by the minute in which they end, or once did, under each reading of their clocks.
type chainEnds map[int64][]*chain

func (e chainEnds) add(c *chain) {
	for _, minute := range c.end.minutes(0, 0) {
		if known := e[minute]; len(known) == 0 || known[len(known)-1] != c {
			e[minute] = append(known, c)
		}
	}
}

// before returns the other chains that a piece may follow, in order.
func (e chainEnds) before(piece *chain) (chains []*chain) {
	for _, minute := range piece.segments[0].clock.minutes(maxPause, maxOverlap) {
		chains = append(chains, e[minute][max(len(e[minute])-4*maxCandidates, 0):]...)
	}
	slices.SortFunc(chains, func(a, b *chain) int { return a.order - b.order })
	return slices.DeleteFunc(slices.Compact(chains), func(c *chain) bool { return c == piece || c.segments == nil })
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
		chains = append(chains, &chain{segments: []*Segment{s}, end: s.clock.add(s.Seconds)})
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
		case !s.parking || s.steady || s.lapse:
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
func (c *Card) attach(ends chainEnds, piece *chain) bool {
	first := piece.segments[0]
	chains := slices.DeleteFunc(ends.before(piece), func(before *chain) bool {
		_, follows := before.leadOf(first)
		return !follows
	})
	slices.SortStableFunc(chains, func(a, b *chain) int { return cmp.Compare(a.misfit(first), b.misfit(first)) })
	for _, before := range chains[:min(len(chains), 4)] {
		lead, _ := before.leadOf(first)
		// Names may be a second out. A longer overlap that the pictures deny is other footage, and so is a locked file's.
		slack := resolution + 0.25/first.FPS
		if first.event {
			slack = resolution - 0.25/first.FPS
		}
		if first.Lead = lead; -lead > slack && !c.confirmOverlap(before.last(), first) {
			first.Lead = 0
			continue
		}
		before.segments, before.end = append(before.segments, piece.segments...), piece.end
		ends.add(before)
		return true
	}
	return false
}

// misfit is in whole seconds, so that the counter decides between two drives with the same times.
func (c *chain) misfit(next *Segment) float64 {
	lead, _ := c.leadOf(next)
	if step := next.counter - c.last().counter; step < 0 || step > 4 {
		return math.Floor(math.Abs(lead)) + 0.5
	}
	return math.Floor(math.Abs(lead))
}

// confirmOverlap makes a segment's lead exact, if it begins with the pictures that the one before ends with.
func (c *Card) confirmOverlap(before, s *Segment) bool {
	at, holds := c.confirm(claim{file: s, original: before, at: before.Seconds + s.Lead})
	if s.exact = holds && at > 0 && at+s.Seconds > before.Seconds; s.exact {
		s.Lead = at - before.Seconds
		before.lockFor(s, at)
	}
	return s.exact
}

// confirmOverlaps keeps all the frames of a short overlap that the pictures deny. The drive then runs
// late, until a hole makes up for it.
func (c *Card) confirmOverlaps(segments []*Segment) {
	var late float64
	for i, s := range segments[1:] {
		if s.Lead > 0 || s.Repeated() > 0 && !s.exact && !c.confirmOverlap(segments[i], s) {
			late, s.Lead = max(late-s.Lead, 0), max(s.Lead-late, 0)
		}
	}
}

func (c *chain) leadOf(next *Segment) (lead float64, follows bool) {
	last := c.last()
	if next.clock.from == "" || next.clock.from != c.end.from || next.lapse || last.lapse || !sameShape(last, next) {
		return 0, false
	}
	if next.parking != last.parking && !next.event && !last.event {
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
		if !s.exact && math.Abs(s.Lead) < resolution-0.25/s.FPS {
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
