package tube

import "roadstream/internal/clip/geom"

// box is in shares of the frame's width and height.
type box = geom.Box[float64]

// shape is the x and y of a box's centre, its width and its height.
type shape [4]float64

func shapeOf(b box) shape {
	return shape{(b[0] + b[2]) / 2, (b[1] + b[3]) / 2, b.Width(), b.Height()}
}

// paddedArea includes the margin that the motion model adds.
func (s *shape) paddedArea() float64 { return (s[2] + sizeMargin) * (s[3] + sizeMargin) }
