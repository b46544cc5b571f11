// Package geom holds the bounding box and its intersection over union (IoU).
package geom

// Box is a rectangle's left, top, right and bottom edges: x1, y1, x2, y2.
// All arithmetic stays in T, so the choice of T decides the rounding.
type Box[T float32 | float64] [4]T

// FromCentre returns the box that has the given centre and size.
func FromCentre[T float32 | float64](x, y, width, height T) Box[T] {
	return Box[T]{x - width/2, y - height/2, x + width/2, y + height/2}
}

// Float64 converts a detector's box.
func Float64(b [4]float32) Box[float64] {
	return Box[float64]{float64(b[0]), float64(b[1]), float64(b[2]), float64(b[3])}
}

func (b Box[T]) Left() T   { return b[0] }
func (b Box[T]) Top() T    { return b[1] }
func (b Box[T]) Right() T  { return b[2] }
func (b Box[T]) Bottom() T { return b[3] }
func (b Box[T]) Width() T  { return max(b[2]-b[0], 0) }
func (b Box[T]) Height() T { return max(b[3]-b[1], 0) }
func (b Box[T]) Area() T   { return b.Width() * b.Height() }

// Scaled turns shares of a frame into pixels.
func (b Box[T]) Scaled(width, height T) Box[T] {
	return Box[T]{b[0] * width, b[1] * height, b[2] * width, b[3] * height}
}

// Clipped cuts a box, in shares of a frame, to that frame.
func (b Box[T]) Clipped() Box[T] {
	for i, edge := range b {
		b[i] = min(max(edge, 0), 1)
	}
	return b
}

// Intersect returns the part that both boxes cover. It has no area if they are apart.
func (b Box[T]) Intersect(o Box[T]) Box[T] {
	return Box[T]{max(b[0], o[0]), max(b[1], o[1]), min(b[2], o[2]), min(b[3], o[3])}
}

// Union returns the smallest box that contains both.
func (b Box[T]) Union(o Box[T]) Box[T] {
	return Box[T]{min(b[0], o[0]), min(b[1], o[1]), max(b[2], o[2]), max(b[3], o[3])}
}

// IoU is the area that two boxes share, divided by the area that they cover. It is 0 if they share none.
func (b Box[T]) IoU(o Box[T]) T {
	if b[0] >= o[2] || o[0] >= b[2] || b[1] >= o[3] || o[1] >= b[3] { // most pairs, and quick to test
		return 0
	}
	return b.PaddedIoU(o, 0)
}

// PaddedIoU is IoU with pad added to every width and height. A pad of 1 counts the pixels on both edges.
func (b Box[T]) PaddedIoU(o Box[T], pad T) T {
	width, height := min(b[2], o[2])-max(b[0], o[0])+pad, min(b[3], o[3])-max(b[1], o[1])+pad
	if width <= 0 || height <= 0 {
		return 0
	}
	shared := width * height
	return shared / ((b[2]-b[0]+pad)*(b[3]-b[1]+pad) + (o[2]-o[0]+pad)*(o[3]-o[1]+pad) - shared)
}
