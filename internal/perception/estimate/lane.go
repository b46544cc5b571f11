package estimate

import (
	"math"

	"roadstream/internal/clip/wire"
	"roadstream/internal/perception/scene"
)

const (
	// linesLast is the seconds for which an agent keeps the place that painted lines last gave it.
	linesLast = 1.5
	// tightestBend is a radius in metres. Lines that leave the car's path more sharply are something else.
	tightestBend = 50
	// surePath is in metres. Further on, a bend is likelier than that oncoming traffic is in our lane.
	surePath = 12
)

// lanePlace is where the painted lines put an agent, in metres.
type lanePlace struct {
	Aside, HalfWidth float64 // right of our lane's middle; half of the lane's width, or 0 if no line has been seen
	At               float64 // the offset at which they did
}

func (e *Estimator) observeLines(t *track, seen *wire.Sighting) {
	height := math.Exp(t.Height.Value)
	left, right := height*float64(seen.Left.Value), height*float64(seen.Right.Value)
	switch {
	case seen.Left.Known() && seen.Right.Known():
	case seen.Left.Known():
		right = left + 2*halfLane
	case seen.Right.Known():
		left = right - 2*halfLane
	default:
		return
	}
	m, aside := e.motion(t), -(left+right)/2
	farthest := m.Ahead * e.Camera.zoom() * math.Exp(2*math.Sqrt(e.Camera.Scale.Var))
	if math.Abs(aside-e.offPath(m, 0)) < 1+square(farthest)/(2*tightestBend) {
		t.Lane = lanePlace{aside, (right - left) / 2, e.Now}
	}
}

// laneOffset is how far right of our lane's middle an agent is, by the lines or else by the car's path.
func (e *Estimator) laneOffset(t *track, m scene.Motion, movesAway float64) (aside, halfWidth float64, painted bool) {
	// Someone who crosses soon leaves the place that the lines gave.
	if age := e.Now - t.Lane.At; t.Lane.HalfWidth > 0 && age < linesLast && (age == 0 || !scene.KindOf(t.Agent).OnFoot) {
		return t.Lane.Aside, t.Lane.HalfWidth, true
	}
	return e.offPath(m, movesAway), halfLane, false
}

// keepsClear is the probability that a vehicle which seems to be in our lane is in another, round a bend.
func (e *Estimator) keepsClear(box *wire.Box, m scene.Motion, painted bool, does scene.Actions) float64 {
	switch passes := box.Miss > halfLane; {
	case passes && math.Abs(float64(e.view.YawRate)) > straightRate:
		return does.Sum() - does.Away
	case passes || !painted && m.Ahead > surePath:
		return does.Towards
	}
	return 0
}

// offPath is how far right of the car's path an agent is. The path goes on turning as the car does.
// But traffic ahead shows which way the road runs where it is, so for that the path is the cubic that
// ends in its direction.
func (e *Estimator) offPath(m scene.Motion, movesAway float64) float64 {
	// No bend goes on for ever, and a slow car's turn says little of the road beyond it.
	const bendLength = 20
	curvature := float64(e.view.YawRate) * m.CarSpeed / (square(m.CarSpeed) + square(3))
	bend := min(m.Ahead, bendLength)
	steady := curvature * bend * (m.Ahead - bend/2)
	direction := min(max(m.Rightwards/max(m.Forwards, 2), -0.7), 0.7)
	following := curvature*square(m.Ahead)/6 + direction*m.Ahead/3
	return m.Right - steady - movesAway*(following-steady)
}
