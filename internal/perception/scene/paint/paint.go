// Package paint finds the two painted lines that bound the car's own lane, in one clip.
//
// marks.go finds bright ridges in the pictures' rows, shape.go fits lines on flat ground to them, and
// paint.go chooses among the lines. The lens is unknown, so lengths across the road are in camera heights.
package paint

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"roadstream/internal/media/picture"
)

const (
	horizonError = 0.05  // of the first guess, as a share of the picture's height
	headingError = 0.08  // and of its width
	usualBend    = 0.003 // in widths squared: a radius of 60 m through a lens of 90°, or of 500 m through one of 40°
	sharpBend    = 8 * usualBend

	// A camera is 1.1 to 2.5 m high, and a lane 2.5 to 4.2 m wide.
	narrowest, widest = 2.5 / 2.5, 4.2 / 1.1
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
	shared shape    // that of both lines, if they were found to have one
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

// Meeting measures the horizon's row, and the column that the lane points at beside the car: where the
// lines would meet if they did not bend. It needs both lines, on ground that is flat.
func (l Lane) Meeting() (row, column float64, ok bool) {
	return l.shared.horizon, l.shared.heading, l.shared != shape{}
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
		lane.curves[i] = curve{road, l.offset, road.trusted(l.marks[1].row), now.follow(road, l.offset)} // one mark may be chance
	}
	left, right := &lane.curves[0], &lane.curves[1]
	if left.offset == 0 || right.offset == 0 {
		return lane
	}
	if width := right.offset - left.offset; width < narrowest || width > widest {
		return Lane{}
	}
	if flat {
		lane.shared = pair.shape
		left.top = min(left.top, right.top) // one line shows where the other goes, behind a car or between dashes
		right.top = left.top
	}
	return lane
}

// guess is a shape with one or two lines on it.
type guess struct {
	shape
	lines []line
	score float64
}

// try fits a shape to the marks of some lines, and traces them anew along it.
func (s *search) try(horizon float64, lines ...line) guess {
	g := guess{lines: slices.Clone(lines)}
	g.shape = s.fit(horizon, g.lines)
	g.score = -s.surprise(g.shape)
	for i, l := range g.lines {
		if away := math.Abs(l.offset); away >= nearest && away <= farthest {
			g.lines[i] = s.trace(g.shape, l.offset, nil)
			g.score += g.lines[i].support
		} else {
			return guess{}
		}
	}
	return g
}

func better(a, b guess) guess {
	if b.score > a.score {
		return b
	}
	return a
}

// polish lets a guess grow along its paint, and its horizon settle.
func (s *search) polish(g guess) guess {
	for _, step := range []float64{0.8, 0.4, 0.4, 0.2, 0.1} {
		for _, way := range []float64{0, -1, 1} {
			g = better(g, s.try(g.horizon+way*step*horizonError*s.height, g.lines...))
		}
	}
	return g
}

// strongest finds the best line on each side, by RANSAC from pairs of marks (Chum, Matas and Kittler, 2003).
func (s *search) strongest() (best [2]guess) {
	const draws, trials = 4000, 150
	marks, random := slices.Concat(s.rows...), rand.New(rand.NewPCG(1, 1))
	tried, record := 0, [2]float64{}
	for i := 0; i < draws && tried < trials && len(marks) > 0; i++ {
		far, near := marks[random.IntN(len(marks))], marks[random.IntN(len(marks))]
		horizon := s.Horizon + horizonError*s.height*random.NormFloat64()
		// On one curve, the chord's direction is between those of its ends.
		chord := (near.x - far.x) / (near.row - far.row)
		if far.row <= horizon || near.row-horizon < 1.3*(far.row-horizon) || random.Float64() > far.weight*near.weight ||
			chord < min(far.slope, near.slope)-0.3 || chord > max(far.slope, near.slope)+0.3 {
			continue
		}
		tried++
		ahead := func(m mark) mark {
			rows := (m.row - horizon) / 5
			m.x, m.row = m.x-m.slope*rows, m.row-rows
			return m
		}
		g := s.try(horizon, line{marks: []mark{far, near, ahead(far), ahead(near)}})
		for i, side := range sides {
			if g.score > max(record[i], enough/4) && g.lines[0].offset*side > 0 {
				best[i], record[i] = better(best[i], s.polish(g)), g.score
			}
		}
	}
	return best
}

// paired looks for two lines that share the shape of one. That says little of the horizon, so several are tried.
func (s *search) paired(single guess) (best guess) {
	for step := -5.0; step <= 5 && single.lines != nil; step++ {
		road := s.fit(single.horizon+step/4*horizonError*s.height, slices.Clone(single.lines))
		if other, ok := s.bound(road, -math.Copysign(1, single.lines[0].offset)); ok {
			lines := []line{single.lines[0], other}
			if other.offset < 0 {
				slices.Reverse(lines)
			}
			best = better(best, s.try(road.horizon, lines...))
		}
	}
	return s.polish(best)
}

// bound gives the nearest line of this shape on one side.
func (s *search) bound(road shape, side float64) (_ line, ok bool) {
	const step = 0.08 // as wide as the slack, so that no line slips through
	room := make([]mark, scanRows)
	var before, last float64
	for away := nearest; away < farthest+step && road != (shape{}); away += step {
		support := s.trace(road, side*away, room).support
		if last >= max(enough, before, support) {
			l := s.trace(road, side*(away-step), room)
			if centred := s.trace(road, s.offset(road, l), nil); centred.support > l.support {
				l = centred
			}
			if l.isLaneLine(road.horizon) {
				return l, true
			}
		}
		before, last = last, support
	}
	return line{}, false
}

// isLaneLine tells a line from other paint. An arrow ends soon, but a line goes on to twice its distance.
// A lane is bare, but a zebra crossing, hatching or clutter has more of the same just inside.
// Only the key picture counts, as driving draws anything out into a line.
func (l line) isLaneLine(horizon float64) bool {
	var far, near, count, crowded float64
	for _, m := range l.marks {
		if m.inKey {
			near, count = m.row-horizon, count+1
			far = cmp.Or(far, near)
			if l.offset < 0 && m.flankedRight || l.offset > 0 && m.flankedLeft {
				crowded++
			}
		}
	}
	return near > 2*far && crowded < count/2
}

// follow goes up the paint mark by mark, from the middle of a line, as a road that climbs or winds back
// leaves any one shape. It gives nothing unless that leads farther than the shape does.
func (s *search) follow(road shape, offset float64) []mark {
	fitted := s.trace(road, offset, nil).marks
	if len(fitted) < 2 {
		return nil
	}
	trail := []mark{fitted[len(fitted)/2]}
	slope := trail[0].slope
	for _, marks := range slices.Backward(s.rows) {
		last, next, least := trail[len(trail)-1], mark{}, s.slack(0.05*s.height, slope)
		for _, m := range marks {
			rows := last.row - m.row
			miss := math.Abs(last.x - m.x - rows*(slope+m.slope)/2)
			if rows > 0 && rows < 0.025*s.height && miss < least && aligned(slope, m.slope) { // a longer gap ends it
				next, least = m, miss
			}
		}
		if next.weight > 0 {
			trail, slope = append(trail, next), (slope+next.slope)/2
		}
	}
	if trail[len(trail)-1].row >= fitted[1].row-0.01*s.height {
		return nil
	}
	return trail
}
