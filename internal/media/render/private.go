package render

import (
	"cmp"
	"math"
	"slices"

	"roadstream/event"
	"roadstream/internal/media/picture"
)

// In seconds.
const (
	longestStep    = 0.3  // between sampled frames; over a longer one, nothing is known
	overhang       = 0.1  // of footage after the last sampled frame
	linger         = 0.75 // for which an agent is hidden before its first box, and after its last
	longestAbsence = 3.5  // that a tube outlives, by default
)

// A box is left, top, right and bottom, in shares of the frame.
type box [4]float64

func (b box) width() float64  { return max(b[2]-b[0], 0) }
func (b box) height() float64 { return max(b[3]-b[1], 0) }

// A patch is a part of a frame that is to be blurred. It may reach outside the frame.
type patch struct {
	box
	cell float64 // the side of the squares whose mean colours are left, as a share of the frame's width
}

// How many cells an agent's longer side is reduced to. That leaves about two across a face, and four across a number
// plate, but the agent can still be made out.
const (
	personCells  = 14
	vehicleCells = 14
	cutCells     = 7 // it is larger than its box, and so is its face or its plate
	pictureCells = 20
)

var wholePicture = box{0, 0, 1, 1}

// privateAt returns where heads and number plates may be at an offset. In doubt it returns more.
func (t Timeline) privateAt(offset float64) (patches []patch) {
	if !t.lookedAt(offset) {
		return []patch{{wholePicture, 1.0 / pictureCells}}
	}
	for _, track := range t.tracksNear(offset) {
		patches = append(patches, t.follow(track, offset)...)
	}
	// Where patches overlap, the coarsest must be on top.
	slices.SortStableFunc(patches, func(a, b patch) int { return cmp.Compare(a.cell, b.cell) })
	return patches
}

// lookedAt reports whether frames were sampled closely on both sides of an offset. That must go on for a step
// more, because an agent's first boxes are left out, and only later frames tell of it.
func (t Timeline) lookedAt(offset float64) bool {
	const rounding = 2e-3
	if len(t.frames) == 0 || offset < t.frames[0].Offset-rounding || offset > t.last().Offset+overhang {
		return false
	}
	for i, e := range t.frames {
		before := t.frames[max(i-1, 0)]
		hole := e.State == event.Gap || before.State == event.Gap || e.Offset-before.Offset > longestStep
		if hole && offset > before.Offset-longestStep && offset < e.Offset-rounding {
			return false
		}
	}
	return t.last().State != event.Gap || offset < t.last().Offset-longestStep
}

// A sighting is a tube in a sampled frame.
type sighting struct {
	*event.Object
	offset float64
}

// tracksNear lists each tube's sightings. The order is fixed, since patches overlap.
func (t Timeline) tracksNear(offset float64) (tracks [][]sighting) {
	places := map[int]int{}
	for _, e := range t.frames {
		if math.Abs(e.Offset-offset) > longestAbsence {
			continue
		}
		for i, object := range e.Objects {
			place, known := places[object.Tube]
			if !known {
				place, places[object.Tube], tracks = len(tracks), len(tracks), append(tracks, nil)
			}
			tracks[place] = append(tracks[place], sighting{&e.Objects[i], e.Offset})
		}
	}
	return tracks
}

// follow hides an agent where its nearest sightings put it, the more widely the longer ago they are.
func (t Timeline) follow(track []sighting, offset float64) (patches []patch) {
	const steadyOver = 3 // sightings, as one box's jitter would give a wild speed
	next := slices.IndexFunc(track, func(s sighting) bool { return s.offset > offset })
	var near, far sighting
	switch last := len(track) - 1; {
	case next == 0:
		near, far = track[0], track[min(steadyOver, last)]
	case next < 0:
		near, far = track[last], track[max(last-steadyOver, 0)]
	case offset-track[next-1].offset < track[next].offset-offset:
		near, far = track[next-1], track[next]
	default:
		near, far = track[next], track[next-1]
	}
	unseen := math.Abs(offset - near.offset)
	if next <= 0 && unseen > linger {
		return nil
	}
	cover := func(s sighting) {
		part, private := t.privatePart(s.Object)
		if !private {
			return
		}
		moved := part.box
		for k := 0; k < len(moved) && far.offset != near.offset; k++ {
			moved[k] += (far.Box[k] - near.Box[k]) * (offset - s.offset) / (far.offset - near.offset)
		}
		swept := box{min(part.box[0], moved[0]), min(part.box[1], moved[1]), max(part.box[2], moved[2]), max(part.box[3], moved[3])}
		part.box = grown(swept, 0.1+0.4*min(unseen, linger))
		patches = append(patches, part)
	}
	cover(near)
	// One box may be wrong, in its size or in its kind.
	if next > 0 && math.Abs(far.offset-offset) < longestStep {
		cover(far)
	}
	return patches
}

// privatePart returns where an agent has its head or its number plates.
func (t Timeline) privatePart(agent *event.Object) (part patch, private bool) {
	b := box(agent.Box)
	side := max(b.width(), b.height()/t.aspect())
	cell := side / cutCells
	switch whole := !t.isCut(b); agent.Agent {
	case "TL", "OthTL":
		return part, false
	case "Ped":
		if whole { // the box of one who sits, or is half hidden, is wide for its height, and more of it is head
			cell = max(side/personCells, b.width()/5)
			b[3] = min(b[3], b[1]+max(0.3*b.height(), b.width()*t.aspect()))
		}
	case "Cyc", "Mobike":
		b[1] -= 0.5 * b.height() // the box may be of the bike without its rider
	case "Car", "MedVeh", "LarVeh", "Bus", "EmVeh":
		if whole {
			cell = side / vehicleCells
			b[1] += 0.35 * b.height()
		}
	}
	return patch{b, cell}, true
}

// isCut reports whether a box touches the picture's edge, so that it may hold any part of its agent.
func (t Timeline) isCut(b box) bool {
	const near = 0.01
	edge := wholePicture
	if t.Setup != nil && len(t.Setup.Picture) == len(edge) {
		edge = box(t.Setup.Picture)
	}
	return min(b[0]-edge[0], b[1]-edge[1], edge[2]-b[2], edge[3]-b[3]) < near
}

// aspect is the frame's width over its height.
func (t Timeline) aspect() float64 {
	if t.Setup == nil || t.Setup.Height == 0 {
		return 16.0 / 9
	}
	width, height := picture.SquareSize(t.Setup.Width, t.Setup.Height, t.Setup.PixelAspect)
	return float64(width) / float64(height)
}

// grown adds a share of a box's size on each side, and a few pixels for the sake of small ones.
func grown(b box, share float64) box {
	const least = 0.004
	x, y := share*b.width()+least, share*b.height()+least
	return box{b[0] - x, b[1] - y, b[2] + x, b[3] + y}
}
