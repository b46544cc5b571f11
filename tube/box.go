package tube

// box is x1, y1, x2, y2, as shares of the frame.
type box [4]float64

func (b box) width() float64  { return b[2] - b[0] }
func (b box) height() float64 { return b[3] - b[1] }
func (b box) area() float64   { return b.width() * b.height() }

func (b box) clipped() box {
	for i, corner := range b {
		b[i] = min(max(corner, 0), 1)
	}
	return b
}

// iou is the area that two boxes share, over the area that they cover.
func iou(a, b *box) float64 {
	if a[0] >= b[2] || b[0] >= a[2] || a[1] >= b[3] || b[1] >= a[3] {
		return 0
	}
	shared := (min(a[2], b[2]) - max(a[0], b[0])) * (min(a[3], b[3]) - max(a[1], b[1]))
	return shared / (a.area() + b.area() - shared)
}

// shape is the x and y of a box's centre, its width and its height.
type shape [4]float64

func (b box) shape() shape {
	return shape{(b[0] + b[2]) / 2, (b[1] + b[3]) / 2, b.width(), b.height()}
}

func (s shape) box() box {
	return box{s[0] - s[2]/2, s[1] - s[3]/2, s[0] + s[2]/2, s[1] + s[3]/2}
}

// bulk is the area, with the margin that the motion model adds.
func (s *shape) bulk() float64 { return (s[2] + sizeMargin) * (s[3] + sizeMargin) }
