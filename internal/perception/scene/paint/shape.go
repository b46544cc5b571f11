package paint

import (
	"math"
	"slices"
)

// shape is what all the lines of a flat road share. One that is offset so many camera heights to the
// right is at the column heading + offset*y + bend/y, y rows below the horizon.
type shape struct{ horizon, heading, bend float64 }

func (s shape) column(offset, row float64) float64 {
	y := row - s.horizon
	return s.heading + offset*y + s.bend/y
}

// trusted is the highest row of a line that was seen as far as a row. That is half as far again, or less
// where the bend would by then have carried the line a camera's height aside.
func (s shape) trusted(seen float64) float64 {
	y, bend := seen-s.horizon, math.Abs(s.bend)
	return s.horizon + max(y/1.5, (math.Sqrt(bend*bend/(y*y)+4*bend)-bend/y)/2)
}

// line is a painted line, and the evidence for it.
type line struct {
	offset  float64
	marks   []mark  // at most one in a row, from the top
	support float64 // their weight, less for those that fit loosely
}

// farthest is the highest row at which a line was seen, leaving out as much as may be chance.
func (l line) farthest() (row float64) {
	const chance = 1.5
	for i, weight := 0, 0.0; i < len(l.marks) && weight < chance; i++ {
		row, weight = l.marks[i].row, weight+l.marks[i].weight
	}
	return row
}

// search is one clip's marks, and what is expected of its road.
type search struct {
	View
	width, height float64
	rows          [][]mark
}

// inKey is the same search in the key picture alone, where a line that is swinging round is not blurred.
func (s *search) inKey() *search {
	now := &search{s.View, s.width, s.height, nil}
	for _, marks := range s.rows {
		now.rows = append(now.rows, slices.DeleteFunc(slices.Clone(marks), func(m mark) bool { return !m.inKey }))
	}
	return now
}

// slack is how many columns paint may be from its line: half a line's width and more, and the camera's shaking.
func (s *search) slack(y, slope float64) float64 {
	return 0.08*y + 0.004*s.height*(1+math.Abs(slope))
}

// aligned reports whether two slopes are within about 15° of each other.
func aligned(a, b float64) bool {
	const sine = 0.25
	return (a-b)*(a-b) < sine*sine*(1+a*a)*(1+b*b)
}

// trace takes from each row the mark that best lies on a line and points along it. It reuses room.
func (s *search) trace(road shape, offset float64, room []mark) line {
	l := line{offset: offset, marks: room[:0]}
	for _, marks := range s.rows {
		if len(marks) == 0 || marks[0].row < road.horizon+0.01*s.height {
			continue
		}
		y := marks[0].row - road.horizon
		x, slope := road.column(offset, marks[0].row), offset-road.bend/(y*y)
		slack, best, most := s.slack(y, slope), 0, 0.0
		for i, m := range marks {
			miss := m.x - x
			if math.Abs(miss) > slack || !aligned(slope, m.slope) {
				continue
			}
			if fit := m.weight * (1 - miss*miss/(slack*slack)); fit > most {
				best, most = i, fit
			}
		}
		if most > 0 {
			l.marks, l.support = append(l.marks, marks[best]), l.support+most
		}
	}
	return l
}

// fit gives the shape with this horizon that best suits the lines' marks, by least squares, and sets
// their offsets. What the marks leave open is drawn towards a straight road along the first heading.
func (s *search) fit(horizon float64, lines []line) shape {
	// The normal equations, in which h stands for the heading's term, b the bend's, o an offset's and x the column.
	hh, bb := math.Pow(headingError*s.width, -2), math.Pow(sharpBend*s.width*s.width, -2)
	var hb, hx, bx float64
	var own [2]struct{ oo, oh, ob, ox float64 }
	for i, l := range lines {
		o := &own[i]
		o.oo = 1e-9
		for _, m := range l.marks {
			y, x := max(m.row-horizon, 1), m.x-s.Heading
			deviation := s.slack(y, m.slope) / 2
			w := m.weight / (deviation * deviation)
			hh, hb, bb, hx, bx = hh+w, hb+w/y, bb+w/(y*y), hx+w*x, bx+w*x/y
			o.oo, o.oh, o.ob, o.ox = o.oo+w*y*y, o.oh+w*y, o.ob+w, o.ox+w*x*y
		}
		// Eliminate the offset.
		hh, hb, bb = hh-o.oh*o.oh/o.oo, hb-o.oh*o.ob/o.oo, bb-o.ob*o.ob/o.oo
		hx, bx = hx-o.oh*o.ox/o.oo, bx-o.ob*o.ox/o.oo
	}
	heading, bend := (hx*bb-bx*hb)/(hh*bb-hb*hb), (bx*hh-hx*hb)/(hh*bb-hb*hb)
	for i := range lines {
		lines[i].offset = (own[i].ox - own[i].oh*heading - own[i].ob*bend) / own[i].oo
	}
	return shape{horizon, s.Heading + heading, bend}
}

// surprise is the support that a shape must make up for, by being far from what was expected.
func (s *search) surprise(road shape) float64 {
	horizon, heading := (road.horizon-s.Horizon)/(horizonError*s.height), (road.heading-s.Heading)/(headingError*s.width)
	return 2*horizon*horizon + heading*heading + 2*math.Log1p(math.Abs(road.bend)/(usualBend*s.width*s.width))
}

// offset is the one that best suits a line's marks, on a given shape.
func (s *search) offset(road shape, l line) float64 {
	var sum, weights float64
	for _, m := range l.marks {
		y := m.row - road.horizon
		sum, weights = sum+m.weight*(m.x-road.column(0, m.row)), weights+m.weight*y
	}
	return sum / weights
}
