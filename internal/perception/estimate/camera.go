package estimate

import (
	"math"

	"roadstream/event"
	"roadstream/internal/clip/wire"
	"roadstream/internal/perception/scene"
)

// camera is what changes slowly, or never.
type camera struct {
	Heading, Horizon belief
	Ground           float64 // the lowest direction in which road is seen
	// Scale's Value is the logarithm of the zoom, and its Rate that of the camera's height in metres.
	Scale filter
	Turns turns
}

const (
	// Standard deviations, as logarithms.
	lensSpread, heightSpread = 0.6, 0.17
	// A mount creeps, and the load in the car changes, by so many radians in a second.
	aimWander = 0.002
	// calibratingSpeed, in metres a second, is the least at which GPS gives the speed to a tenth.
	calibratingSpeed = 4
)

func newCamera(given wire.Camera) camera {
	c := camera{
		Heading: belief{0, square(0.07)}, Horizon: belief{0, square(0.15)},
		Scale: filter{Rate: math.Log(scene.UsualCameraHeight), RateVar: square(heightSpread)},
	}
	if given.FOV == 0 {
		c.Scale.Var = square(lensSpread)
	}
	return c
}

// zoom is the true focal length over the one that scene assumed.
func (c *camera) zoom() float64 { return math.Exp(c.Scale.Value) }

func (c *camera) step(dt float64, view *wire.View, fix *event.Position) {
	c.Heading.Var += square(aimWander) * dt
	c.Horizon.Var += square(aimWander) * dt
	if view.Heading.Known() && view.Horizon.Known() {
		c.Heading.observe(read(view.Heading, view))
		c.Horizon.observe(read(view.Horizon, view))
	}
	if ground := float64(view.Ground); ground > c.Ground {
		c.Ground = ground
	} else if ground > 0 {
		c.Ground += (ground - c.Ground) * min(dt/10, 1)
	}
	if zoom, found := c.Turns.step(dt, view, fix); found {
		c.Scale.observeValue(zoom)
	}
	// The road flows as the speed over the focal length and the camera's height.
	if advance := view.Advance; fix != nil && fix.Speed > calibratingSpeed && advance.Value > 0 && advance.Known() {
		c.Scale.observe(1, 1, reading{math.Log(fix.Speed / float64(advance.Value)), float64(advance.Error / advance.Value), float64(view.Share)})
	}
}

// hides reports whether the bonnet or the picture's edge may hide the foot of a box that ends at a row.
func (c *camera) hides(bottom float64, view *wire.View) bool {
	const margin = 0.03 // of the picture's height; a detector's box stops short of an edge
	lowest := float64(view.Height) / 2
	if c.Ground > 0 {
		lowest = c.Ground
	}
	return bottom > lowest-margin*float64(view.Height)
}

func read(m wire.Measure, view *wire.View) reading {
	return reading{float64(m.Value), float64(m.Error), float64(view.Share)}
}
