// Package paint finds the two painted lines that bound the car's own lane, in one clip.
//
// marks.go finds bright ridges in the pictures' rows, shape.go fits lines on flat ground to them, and
// search.go looks for the best lines. The lens is unknown, so lengths across the road are in camera heights.
package paint

import (
	"math"

	"roadstream/internal/media/picture"
)

const (
	horizonError = 0.05  // of the first guess, as a share of the picture's height
	headingError = 0.08  // and of its width
	usualBend    = 0.003 // in widths squared: a radius of 60 m through a lens of 90°, or of 500 m through one of 40°
	sharpBend    = 8 * usualBend

	// A camera is 1.1 to 2.5 m high, and a lane 2.5 to 4.2 m wide.
	narrowest, widest = 1.0, 4.2 / 1.1
	nearest, farthest = 0.4, 2.8 // a line's offset: any nearer is under the car, and any farther may be the next lane's

	enough = scanRows / 9 // the least support of a line
)

// View is what is already known of a clip's key picture, in pixels.
type View struct {
	// Horizon and Heading are first guesses at the horizon's row, and the column that the car drives towards.
	Horizon, Heading float64
	// IsRoad is false on agents and off the roadway. It may be nil.
	IsRoad func(x, y float64) bool
}

// Lane is the painted lines beside the car. Its zero value has none.
type Lane struct {
	curves [2]curve // left and right
}

// curve is a line that was found, unless its offset is 0.
type curve struct {
	shape
	offset float64
	top    float64 // the highest row at which the shape is trusted
	trail  []mark  // going up, where the paint was followed beyond its shape
}

func (c curve) at(row float64) float64 {
	for i := 1; i < len(c.trail); i++ {
		if near, far := c.trail[i-1], c.trail[i]; row <= near.row && row >= far.row {
			return far.x + (near.x-far.x)*(row-far.row)/(near.row-far.row)
		}
	}
	if c.offset == 0 || row < c.top || c.trail != nil && row < c.trail[0].row {
		return math.NaN()
	}
	return c.column(c.offset, row)
}

// At gives each line's column at a row. It is NaN for a line that was not found, and too far beyond
// where paint was seen.
func (l Lane) At(row float64) (left, right float64) {
	return l.curves[0].at(row), l.curves[1].at(row)
}

// sides are the signs of the left and the right line's offsets.
var sides = [2]float64{-1, 1}

// Find gives the lane in pictures[key]. The pictures are of one size, and about a tenth of a second apart.
func Find(pictures []picture.RGB, key int, view View) (lane Lane) {
	if inView := view.Horizon > 0 && view.Horizon < float64(pictures[key].Height); !inView {
		return Lane{}
	}
	s := &search{view, float64(pictures[key].Width), float64(pictures[key].Height), findMarks(pictures, key, view)}
	now := s.inKey()
	alone := now.strongest()
	pair, flat := s.paired(better(alone[0], alone[1])), true
	for i, side := range sides {
		road := pair.shape
		l, ok := s.bound(road, side)
		if !ok {
			road, flat = alone[i].shape, false
			if l, ok = s.bound(road, side); !ok || l.support < 1.5*enough { // nothing confirms it, so it needs more
				continue
			}
		}
		// Hills and banked bends part the lines' shapes, so each takes its own where that is clearly better.
		own := now.polish(now.try(road.horizon, l))
		if own.lines != nil && own.lines[0].support > now.trace(road, l.offset, nil).support+enough/2 {
			road, l, flat = own.shape, own.lines[0], false
		}
		lane.curves[i] = curve{road, l.offset, road.trusted(l.farthest()), now.follow(road, l.offset)}
	}
	left, right := &lane.curves[0], &lane.curves[1]
	if left.offset == 0 || right.offset == 0 {
		return lane
	}
	if width := right.offset - left.offset; width < narrowest || width > widest {
		return Lane{}
	}
	if flat {
		left.top = min(left.top, right.top) // one line shows where the other goes, behind a car or between dashes
		right.top = left.top
	}
	return lane
}
