package estimate

import (
	"math"
	"slices"

	"roadstream/event"
	"roadstream/internal/clip/wire"
	"roadstream/internal/perception/scene"
	"roadstream/rules"
)

// car is the vehicle that carries the camera.
type car struct {
	Speed   filter // metres a second
	Located bool   // by GPS
	Ride    ride
}

const (
	jerk          = 2.5               // by how many m/s² a car's acceleration changes in a second
	speedWander   = 1.5               // by how many m/s its speed does
	gpsSpeedError = 0.4               // metres a second
	halfAWalk     = 0.7               // metres a second
	turningRate   = 8 * math.Pi / 180 // a second; a bend in the road is gentler
)

func (c *car) step(dt float64, view *wire.View, fix *event.Position, zoom float64) {
	if dt > forgetAfter {
		*c = car{Speed: filter{Value: 7, Var: square(15), RateVar: square(speedWander)}}
		dt = 0
	}
	c.Speed.Rate *= math.Exp(-dt / 4) // no car accelerates for long
	if c.Located = fix != nil; c.Located {
		c.Speed.predict(dt, jerk)
		c.Speed.observeValue(reading{fix.Speed, gpsSpeedError, min(max(dt, 0.1), 1)})
	} else {
		c.bySight(dt, view, zoom)
	}
	c.Speed.Value = max(c.Speed.Value, 0)
	c.Ride.step(dt, view)
}

// bySight follows the speed without GPS. The picture is too rough to give an acceleration, and errs in the
// same way from one clip to the next.
func (c *car) bySight(dt float64, view *wire.View, zoom float64) {
	speed := belief{c.Speed.Value, c.Speed.Var + square(speedWander)*dt}
	if view.Speed.Known() {
		deviation := zoom * float64(view.Speed.Error)
		share := float64(view.Share)
		if speed.Var > square(3*deviation) { // nothing that is known is worth waiting for
			share = 1
		}
		speed.observe(reading{zoom * float64(view.Speed.Value), deviation, share})
		speed.Var = max(speed.Var, square(deviation))
	}
	c.Speed = filter{Value: speed.Value, Var: speed.Var, RateVar: square(speedWander)}
}

func (c *car) ego(scores []float32, view *wire.View, zoom float64) *event.Ego {
	switch {
	case scores != nil:
	case view.Followed:
		scores = actions(scene.Stopped(float64(view.Parallax)), float64(view.YawRate)/zoom)
	case c.Located: // the picture shows nothing, but braking must still be seen
		scores = actions(scene.Above(halfAWalk, c.Speed.Value, gpsSpeedError), 0)
	}
	ego := EgoOf(scores)
	if ego == nil {
		return nil
	}
	if math.Sqrt(c.Speed.Var) < max(1, 0.4*c.Speed.Value) {
		ego.Speed = hundredths(c.Speed.Value)
	}
	ego.Acceleration, ego.Jolt = hundredths(c.Speed.Rate), math.Round(c.Ride.Jolt*1e4)/1e4
	return ego
}

// EgoOf is the likeliest of the car's own actions, or nil if they are not scored.
func EgoOf(scores []float32) *event.Ego {
	if len(scores) == 0 {
		return nil
	}
	best := slices.Max(scores)
	return &event.Ego{Action: rules.EgoActions()[slices.Index(scores, best)], Score: math.Round(float64(best)*1e6) / 1e6}
}

// actions scores the first of rules.EgoActions. Changing lane and overtaking are not looked for.
func actions(stopped, yawRate float64) []float32 {
	turning := scene.Above(math.Abs(yawRate), turningRate, turningRate/5)
	right, left := turning, 0.0
	if yawRate < 0 {
		right, left = left, right
	}
	moving := 1 - stopped
	return []float32{float32(stopped), float32(moving * (1 - turning)), float32(moving * right), float32(moving * left)}
}

func hundredths(x float64) float64 { return math.Round(x*100) / 100 }
