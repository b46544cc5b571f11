// Package flow follows points and boxes through a clip by optical flow.
package flow

import (
	"bytes"
	"math"

	"roadstream/internal/clip/wire"
	"roadstream/internal/media/picture"
)

// Point is a place in a picture, in pixels.
type Point struct{ X, Y float64 }

func (p Point) distance(q Point) float64 { return math.Hypot(p.X-q.X, p.Y-q.Y) }

// Span is the pictures of a clip, from First to Last, through which something was followed.
type Span struct{ First, Last int }

// Has reports whether a picture is in the span.
func (s Span) Has(picture int) bool { return s.First <= picture && picture <= s.Last }

func (s *Span) add(picture int) { s.First, s.Last = min(s.First, picture), max(s.Last, picture) }

// Path is where one point is in each picture of its span.
type Path struct {
	Span
	At [wire.ClipLength]Point
}

// Gray is a picture's brightness, row by row.
type Gray struct {
	Width, Height int
	Pix           []byte
}

// ToGray drops a picture's colour.
func ToGray(p picture.RGB) Gray {
	g := Gray{p.Width, p.Height, make([]byte, p.Width*p.Height)}
	for i := range g.Pix {
		rgb := p.Pix[3*i : 3*i+3]
		g.Pix[i] = byte((77*int(rgb[0]) + 150*int(rgb[1]) + 29*int(rgb[2])) >> 8)
	}
	return g
}

// Contains reports whether At can read a point.
func (g Gray) Contains(p Point) bool {
	return p.X >= 0 && p.Y >= 0 && p.X < float64(g.Width-1) && p.Y < float64(g.Height-1)
}

// At interpolates the brightness at a point that the picture contains.
func (g Gray) At(p Point) float64 {
	x, y := int(p.X), int(p.Y)
	right, down := p.X-float64(x), p.Y-float64(y)
	upper, lower := g.Pix[y*g.Width+x:][:2], g.Pix[(y+1)*g.Width+x:][:2]
	return (1-down)*((1-right)*float64(upper[0])+right*float64(upper[1])) + down*((1-right)*float64(lower[0])+right*float64(lower[1]))
}

// Follow tracks points from one picture to both ends of the clip. A point is lost when following it
// back does not lead to where it came from (Kalal et al., "Forward-Backward Error", 2010).
func Follow(pictures []Gray, from int, points []Point) []Path {
	paths := make([]Path, len(points))
	for i, p := range points {
		paths[i].Span, paths[i].At[from] = Span{from, from}, p
	}
	for to := from + 1; to < len(pictures); to++ {
		extend(paths, pictures, to-1, to)
	}
	for to := from - 1; to >= 0; to-- {
		extend(paths, pictures, to+1, to)
	}
	return paths
}

func extend(paths []Path, pictures []Gray, from, to int) {
	var live []*Path
	var points []Point
	for i := range paths {
		if paths[i].Has(from) {
			live, points = append(live, &paths[i]), append(points, paths[i].At[from])
		}
	}
	there, back := points, points
	if !bytes.Equal(pictures[from].Pix, pictures[to].Pix) {
		there = lucasKanade(pictures[from], pictures[to], points)
		back = lucasKanade(pictures[to], pictures[from], there)
	}
	for i, path := range live {
		if pictures[to].Contains(there[i]) && back[i].distance(points[i]) < 1+0.05*there[i].distance(points[i]) {
			path.At[to] = there[i]
			path.add(to)
		}
	}
}
