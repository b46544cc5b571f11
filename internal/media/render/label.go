//go:build cgo

package render

import (
	"image"
	"image/color"
	"math"
	"slices"
	"strings"
	"unicode"

	"gocv.io/x/gocv"
	"golang.org/x/text/unicode/norm"
)

const font = gocv.FontHersheyDuplex

var white, black = color.RGBA{240, 240, 240, 255}, color.RGBA{14, 17, 22, 255}

// labeller writes labels on one frame, so that none covers another.
type labeller struct {
	frame  *gocv.Mat
	scale  float64
	weight int
	taken  []image.Rectangle
}

func newLabeller(frame *gocv.Mat) *labeller {
	return &labeller{frame: frame, scale: max(0.4, float64(frame.Cols())/2560), weight: max(1, frame.Cols()/1600)}
}

// label writes lines above or below a box, and reports whether there was room.
func (l *labeller) label(lines []string, colour color.RGBA, box image.Rectangle, avoid []image.Rectangle) bool {
	plate, found := l.room(l.measure(lines), box, avoid)
	if found {
		l.write(lines, colour, plate)
	}
	return found
}

// force writes lines as near to a box's top left corner as it can, off other labels and the boxes to avoid. If there
// is no such place, it covers as little as it can.
func (l *labeller) force(lines []string, colour color.RGBA, box image.Rectangle, avoid []image.Rectangle) {
	const step = 8 // pixels between the places that are tried
	size := l.measure(lines)
	var best image.Rectangle
	least := []int{math.MaxInt}
	for y := 0; y <= max(l.frame.Rows()-size.Y, 0); y += step {
		for x := 0; x <= max(l.frame.Cols()-size.X, 0); x += step {
			plate := image.Rectangle{Max: size}.Add(image.Pt(x, y))
			away := plate.Min.Sub(box.Min)
			cost := []int{covered(plate, l.taken), covered(plate, avoid), away.X*away.X + away.Y*away.Y}
			if slices.Compare(cost, least) < 0 {
				best, least = plate, slices.Clone(cost)
			}
		}
	}
	l.write(lines, colour, best)
}

func covered(plate image.Rectangle, others []image.Rectangle) (area int) {
	for _, other := range others {
		shared := plate.Intersect(other)
		area += shared.Dx() * shared.Dy()
	}
	return area
}

// spacing returns the height of a line, and the margin around its letters.
func (l *labeller) spacing() (height, margin int) {
	letter := gocv.GetTextSize("M", font, l.scale, l.weight).Y
	return letter + 2*(letter/3), letter / 3
}

func (l *labeller) measure(lines []string) image.Point {
	height, margin := l.spacing()
	size := image.Pt(0, len(lines)*height)
	for _, line := range lines {
		size.X = max(size.X, gocv.GetTextSize(plain(line), font, l.scale, l.weight).X+2*margin)
	}
	return size
}

func (l *labeller) write(lines []string, colour color.RGBA, plate image.Rectangle) {
	l.taken = append(l.taken, plate)
	height, margin := l.spacing()
	for i, line := range lines {
		paper, ink := black, white
		if i == 0 {
			paper, ink = colour, black
		}
		row := image.Rect(0, 0, plate.Dx(), height).Add(plate.Min).Add(image.Pt(0, i*height))
		gocv.Rectangle(l.frame, row, paper, -1)
		gocv.PutTextWithParams(l.frame, plain(line), image.Pt(row.Min.X+margin, row.Max.Y-margin-1), font, l.scale, ink, l.weight, gocv.LineAA, false)
	}
}

// plain leaves out accents, since the font has only ASCII.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.Is(unicode.Mn, r):
			return -1
		case r < ' ' || r > '~':
			return '?'
		}
		return r
	}, norm.NFD.String(text))
}

func (l *labeller) room(size image.Point, box image.Rectangle, avoid []image.Rectangle) (plate image.Rectangle, found bool) {
	frame := image.Rect(0, 0, l.frame.Cols(), l.frame.Rows())
	for _, top := range []int{box.Min.Y - size.Y, box.Max.Y, box.Min.Y} {
		for _, left := range []int{box.Min.X, box.Max.X - size.X} {
			plate = image.Rectangle{Max: size}.Add(image.Pt(max(min(left, frame.Max.X-size.X), 0), top))
			inside := top == box.Min.Y && box.Min.Y >= size.Y // which hides the agent, so is only for one at the frame's top
			if plate.In(frame) && !inside && !slices.ContainsFunc(l.taken, plate.Overlaps) && !slices.ContainsFunc(avoid, plate.Overlaps) {
				return plate, true
			}
		}
	}
	return plate, false
}
