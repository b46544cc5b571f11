package flow

import (
	"math"
	"slices"

	"roadstream/internal/clip/geom"
	"roadstream/internal/clip/wire"
)

// The grid of points that stands for a box.
const (
	columns, rows = 4, 5
	minPoints     = 4
)

// Track is where a box is, in pixels, in each picture of its span.
type Track struct {
	Span
	Boxes [wire.ClipLength]geom.Box[float64]
}

// Carry moves and scales boxes from one picture to both ends of the clip, by the median motion of the
// points on each. A box is dropped from the picture on in which too few of its points are left.
func Carry(pictures []Gray, from int, boxes []geom.Box[float64]) []Track {
	var points []Point
	for _, box := range boxes {
		points = appendGrid(points, box)
	}
	paths := Follow(pictures, from, points)
	tracks := make([]Track, len(boxes))
	for i, box := range boxes {
		own := paths[i*columns*rows:][:columns*rows]
		tracks[i].Span, tracks[i].Boxes[from] = Span{from, from}, box
		for _, step := range []int{1, -1} {
			for to := from + step; to >= 0 && to < len(pictures); to += step {
				moved, ok := move(box, own, from, to)
				if !ok {
					break
				}
				tracks[i].Boxes[to] = moved
				tracks[i].add(to)
			}
		}
		if upright(box) {
			tracks[i].refine(pictures, from)
		}
	}
	return tracks
}

// appendGrid keeps to the middle of a box, where there is least background. For an upright figure it
// keeps to the upper part, since legs do not move as the body does.
func appendGrid(points []Point, box geom.Box[float64]) []Point {
	left, right, top, bottom := 0.15, 0.85, 0.2, 0.8
	if upright(box) {
		left, right, top, bottom = 0.32, 0.68, 0.12, 0.6
	}
	for row := range rows {
		for column := range columns {
			points = append(points, Point{
				box.Left() + box.Width()*(left+(right-left)*float64(column)/(columns-1)),
				box.Top() + box.Height()*(top+(bottom-top)*float64(row)/(rows-1)),
			})
		}
	}
	return points
}

func move(box geom.Box[float64], paths []Path, from, to int) (geom.Box[float64], bool) {
	var before, after []Point
	for i := range paths {
		if paths[i].Has(to) {
			before, after = append(before, paths[i].At[from]), append(after, paths[i].At[to])
		}
	}
	if len(before) < minPoints {
		return box, false
	}
	scale := medianScale(before, after, 0.2*box.Height())
	var xs, ys []float64
	for i := range before {
		xs, ys = append(xs, after[i].X-scale*before[i].X), append(ys, after[i].Y-scale*before[i].Y)
	}
	x, y := Median(xs), Median(ys)
	return geom.Box[float64]{scale*box[0] + x, scale*box[1] + y, scale*box[2] + x, scale*box[3] + y}, scale > 0.3 && scale < 3
}

// medianScale compares how far points are above each other, for those at least so far apart. Widths
// would mislead, since the side of a car that we pass grows twice as fast as the car does.
func medianScale(before, after []Point, apart float64) float64 {
	var ratios []float64
	for i := range before {
		for j := range i {
			if rise := before[i].Y - before[j].Y; rise > apart && before[i].X == before[j].X {
				ratios = append(ratios, (after[i].Y-after[j].Y)/rise)
			}
		}
	}
	if len(ratios) == 0 {
		return 1
	}
	return Median(ratios)
}

// Median sorts the values. It is NaN if there are none.
func Median(values []float64) float64 {
	if len(values) == 0 {
		return math.NaN()
	}
	slices.Sort(values)
	return (values[len(values)/2] + values[(len(values)-1)/2]) / 2
}
