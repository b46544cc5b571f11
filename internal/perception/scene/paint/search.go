package paint

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
)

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
			if s.isLaneLine(l, road.horizon) {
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
func (s *search) isLaneLine(l line, horizon float64) bool {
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
	stretch := 2.0
	if x := l.marks[len(l.marks)-1].x; min(x, s.width-x) < 0.05*s.width { // the picture's side hides its near part
		stretch = 1.5
	}
	return near > stretch*far && crowded < count/2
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
