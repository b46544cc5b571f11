package estimate

import (
	"math"
	"slices"

	"roadstream/event"
	"roadstream/internal/clip/wire"
)

// turns measures the lens. The picture slides by the focal length times the angle that the car turns through.
// GPS gives that angle. Without it, the turns that are alike are taken to be at junctions, and so right angles.
type turns struct {
	Angle    float64   // of the turn under way, through the assumed lens
	Straight float64   // seconds since the car last turned
	From     float64   // the compass heading before the turn, in degrees
	Located  bool      // GPS gave that
	Lost     bool      // some of the turn was not followed
	Recent   []float64 // the logarithms of the zooms that would make the latest turns right angles
}

const (
	straightRate = 3 * math.Pi / 180 // a second
	settle       = 1.5               // seconds after a turn, by when GPS has caught up with it
	leastTurn    = 0.6               // radians
	turnError    = 0.08              // of a turn's measured angle, as a share of it
	leastAlike   = 3
	turnsKept    = 9
)

// step returns a reading of the zoom's logarithm, when a turn has ended that gives one.
func (t *turns) step(dt float64, view *wire.View, fix *event.Position) (zoom reading, found bool) {
	t.Angle += float64(view.YawRate) * dt
	t.Lost = t.Lost || !view.Followed || dt > forgetAfter
	t.Straight += dt
	if math.Abs(float64(view.YawRate)) > straightRate || view.Followed && view.Speed.Value < 1 {
		t.Straight = 0 // a car may wait in the middle of a turn
	}
	if t.Straight < settle {
		return reading{}, false
	}
	angle, from, wasLocated, whole := t.Angle, t.From, t.Located, !t.Lost
	t.Angle, t.Lost, t.Located = 0, false, fix != nil && fix.Speed > calibratingSpeed/2
	if t.Located {
		t.From = fix.Heading
	}
	switch {
	case !whole || math.Abs(angle) < leastTurn:
		return reading{}, false
	case wasLocated && t.Located:
		turned := math.Remainder(t.From-from, 360) * math.Pi / 180
		return reading{math.Log(angle / turned), turnError, 1}, math.Abs(turned) > leastTurn && angle/turned > 0
	}
	return t.rightAngle(math.Log(math.Abs(angle) / (math.Pi / 2)))
}

// rightAngle takes a turn for a right angle if most of the latest ones are like it.
func (t *turns) rightAngle(zoom float64) (_ reading, found bool) {
	t.Recent = append(t.Recent[max(len(t.Recent)-turnsKept+1, 0):], zoom)
	alike := slices.DeleteFunc(slices.Clone(t.Recent), func(other float64) bool { return math.Abs(other-zoom) > 1.5*turnError })
	slices.Sort(alike)
	return reading{alike[len(alike)/2], 1.5 * turnError, 1}, len(alike) >= leastAlike && 2*len(alike) > len(t.Recent)
}
