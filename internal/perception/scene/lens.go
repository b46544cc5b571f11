package scene

import (
	"cmp"
	"math"

	"roadstream/internal/clip/geom"
	"roadstream/internal/clip/wire"
	"roadstream/internal/perception/scene/flow"
)

// DefaultFOV suits a dashcam. Its lens covers about 120°, but squeezes the edges, so that the middle of
// the picture is magnified as by a straight lens of 90°.
const DefaultFOV = 90

// ray is a direction from the camera: so many metres right and down, for each metre ahead.
type ray struct{ x, y float64 }

func (r ray) plus(o ray) ray      { return ray{r.x + o.x, r.y + o.y} }
func (r ray) minus(o ray) ray     { return ray{r.x - o.x, r.y - o.y} }
func (r ray) times(k float64) ray { return ray{k * r.x, k * r.y} }
func (r ray) dot(o ray) float64   { return r.x*o.x + r.y*o.y }
func (r ray) cross(o ray) float64 { return r.x*o.y - r.y*o.x }
func (r ray) length() float64     { return math.Sqrt(r.dot(r)) }

// lens is a pinhole camera. All its numbers are in pixels.
type lens struct{ width, height, focalX, focalY float64 }

func newLens(camera wire.Camera, width, height int) lens {
	l := lens{width: float64(width), height: float64(height)}
	l.focalX = l.width / 2 / math.Tan(cmp.Or(camera.FOV, DefaultFOV)*math.Pi/360)
	l.focalY = l.focalX
	if camera.Aspect > 0 { // --size may have stretched the picture
		l.focalY *= camera.Aspect * l.height / l.width
	}
	return l
}

func (l lens) ray(p flow.Point) ray {
	return ray{(p.X - l.width/2) / l.focalX, (p.Y - l.height/2) / l.focalY}
}

func (l lens) point(r ray) flow.Point {
	return flow.Point{X: l.width/2 + r.x*l.focalX, Y: l.height/2 + r.y*l.focalY}
}

// foot is the direction of the middle of a box's lower edge.
func (l lens) foot(box geom.Box[float64]) ray {
	return l.ray(flow.Point{X: (box.Left() + box.Right()) / 2, Y: box.Bottom()})
}

// cut reports whether the picture's edge may hide a box's true height, or its true width.
func (l lens) cut(box geom.Box[float64]) (height, width bool) {
	const margin = 0.006
	return box.Top() < margin*l.height || box.Bottom() > (1-2*margin)*l.height, box.Left() < margin*l.width || box.Right() > (1-margin)*l.width
}
