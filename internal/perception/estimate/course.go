package estimate

import (
	"math"

	"roadstream/internal/clip/wire"
	"roadstream/internal/perception/scene"
)

// longestTTC is in seconds. Nothing keeps its speed for longer.
const longestTTC = 30

// report gives a box its distance, and if the gap is surely closing, its time to contact and its miss.
func (e *Estimator) report(t *track, box *wire.Box) {
	kind := scene.KindOf(box.Agent())
	depth := t.depth()
	box.Distance, box.TTC, box.Miss = float32(max(depth*e.Camera.zoom()-kind.Overhang, 0.1)), 0, 0
	growth := t.Size.Rate
	if growth < max(0.3/depth, 2*math.Sqrt(t.Size.RateVar), 1.0/longestTTC) {
		return
	}
	box.TTC = box.Distance / float32(growth*depth*e.Camera.zoom())
	if e.given.Mount == wire.Forward && t.Followed { // a box that is only held in place seems to come straight at us
		box.Miss = float32(max(e.miss(t, kind, box.Sighting.CutWidth, 1/growth), 0.01))
	}
}

// motion is where an agent is and how it moves, through the assumed lens.
func (e *Estimator) motion(t *track) scene.Motion {
	// It takes the usual height, as scene did when it judged the car's speed by the agents.
	depth, bearing := scene.KindOf(t.Agent).Height/math.Exp(t.Size.Value), t.Bearing.Value-e.Camera.Heading.Value
	speed, deviation := e.carSpeed()
	yawRate := float64(e.view.YawRate)
	return scene.Motion{
		Right: bearing * depth, Ahead: depth, Shape: t.Box.Width() / t.Box.Height(),
		Rightwards: (t.Bearing.Rate - t.Size.Rate*bearing) * depth, Forwards: speed - (t.Size.Rate+yawRate*bearing)*depth,
		ClosingError: math.Sqrt(t.Size.RateVar) * depth, SweepError: math.Sqrt(t.Bearing.RateVar) * depth,
		CarSpeed: speed, CarSpeedError: deviation, Traffic: e.traffic(),
	}
}

// miss is the metres between the camera's path and the agent's nearest edge, after so many seconds.
func (e *Estimator) miss(t *track, kind scene.Kind, cut bool, seconds float64) float64 {
	m := e.motion(t)
	left, right := (t.Box.Left()-e.Camera.Heading.Value)*m.Ahead, (t.Box.Right()-e.Camera.Heading.Value)*m.Ahead
	// The inner edge of what stands beside our path is its far end.
	far := 1 + kind.Length/m.Ahead
	if cut && kind.FourWheeled() { // all that shows may be a door, which gives neither its other edge nor its sweep
		return max(left, -right) * far
	}
	if left > 0 {
		left = min(left*far, right)
	} else if right < 0 {
		right = max(right*far, left)
	}
	// It can be hit from when it is level with the bumper.
	const bonnet = 2 // metres
	shift := e.offPath(m, 0) - m.Right
	early, late := shift+m.Rightwards*seconds*max(1-bonnet/m.Ahead, 0), shift+m.Rightwards*seconds
	return max(left+min(early, late), -right-max(early, late))
}
