package estimate

import (
	"cmp"
	"math"

	"roadstream/event"
	"roadstream/internal/clip/wire"
)

// side finds which side of the road traffic keeps to, from the side on which oncoming vehicles pass.
type side struct {
	Lead  float64   // the vehicles that have passed on the left, less those on the right
	Found wire.Side // 0 until the lead has once been clear
}

// A lead is clear at two vehicles. It is bounded, so that it can turn after a ferry.
const clearLead, longestLead = 2, 8

func (e *Estimator) countOncoming(t *track) {
	const slowest = 2 // metres a second
	m, s, share := e.motion(t), &e.Side, float64(e.view.Share)
	aside, halfWidth, painted := e.laneOffset(t, m, 0)
	// A parked car also seems to come towards us, if our own speed is misjudged.
	oncoming := -m.Forwards > max(slowest, m.CarSpeed/2)+2*math.Hypot(m.ClosingError, m.CarSpeedError)
	straight := math.Abs(float64(e.view.YawRate)) < straightRate && math.Abs(m.Rightwards) < -m.Forwards/3
	if !oncoming || !painted && !straight || math.Abs(aside) < halfWidth || math.Abs(aside) > widestRoad || t.Counted >= 1 {
		return
	}
	t.Counted += share
	s.Lead = min(max(s.Lead-math.Copysign(share, aside), -longestLead), longestLead)
	if math.Abs(s.Lead) >= clearLead {
		s.Found = wire.Side(math.Copysign(1, s.Lead))
	}
}

func (e *Estimator) traffic() wire.Side { return cmp.Or(e.given.Traffic, e.Side.Found, wire.Right) }

// measuredLens is the standard deviation of the zoom's logarithm, below which it counts as measured.
const measuredLens = 0.2

// Approximate reports whether distances rest on an assumed field of view.
func (e *Estimator) Approximate() bool { return e.Camera.Scale.Var > square(measuredLens) }

// Calibration returns what distances and lanes rest on, if that is news since it last did.
func (e *Estimator) Calibration() *event.Calibration {
	now := event.Calibration{
		FOV: math.Round(math.Atan(float64(e.view.Width)/2/e.Camera.zoom()) * 360 / math.Pi), FOVBasis: event.Measured,
		Traffic: "right", TrafficBasis: event.Measured,
	}
	switch {
	case e.given.FOV != 0:
		now.FOV, now.FOVBasis = e.given.FOV, event.Given
	case e.Approximate():
		now.FOVBasis = event.Assumed
	}
	if e.traffic() == wire.Left {
		now.Traffic = "left"
	}
	switch {
	case e.given.Traffic != 0:
		now.TrafficBasis = event.Given
	case e.Side.Found == 0:
		now.TrafficBasis = event.Assumed
	}
	const notable = 3 // degrees
	same := e.Reported
	if same.FOV = now.FOV; same == now && math.Abs(now.FOV-e.Reported.FOV) < notable {
		return nil
	}
	e.Reported = now
	return &now
}
