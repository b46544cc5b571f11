package estimate

import (
	"maps"
	"math"
	"slices"

	"roadstream/internal/clip/geom"
	"roadstream/internal/clip/wire"
	"roadstream/internal/perception/scene"
)

// track is one tube, as it looks from the camera. In these terms each measurement is of one number,
// and none needs the agent's true size or the lens.
type track struct {
	At  float64           // the offset of its last sighting
	Box geom.Box[float64] // that sighting's
	// Size is the logarithm of its whole height in the view, so that its rate is the inverse of the time to contact.
	Size     filter
	Bearing  filter  // the direction of its middle, and its sweep
	Shape    float64 // its width over its height, when it was last seen whole
	Height   belief  // the logarithm of its true height in metres
	InLane   bool    // it was last judged to be in ours
	Followed bool    // optical flow has measured it
	Lane     lanePlace
	Agent    int     // the label that it last had
	Counted  float64 // how much it has said of the side of traffic, up to 1
	Whole    float64 // the clips in which it has been seen whole
}

// By how many metres a second a velocity changes in a second: a vehicle's, which may be our own, and a walker's.
const vehicleWander, walkerWander = 2.0, 1.0

// The sooner an agent is to reach us, the likelier that someone brakes or swerves. This is by how much a growth of 1
// changes in a second, and goes as its square.
const upsetWander = 0.4

// How far a detector's box errs: as a share of its size, and as a direction.
const sizeError, edgeError = 0.04, 0.003

// leastShown is the share of its height that a detector needs to see of an agent.
const leastShown = 0.5

// flowSlip is the error of a growth of 1 a second, and goes as its square.
const flowSlip = 0.08

const fastestGrowth = 10 // a second

// follow adds a box's sighting to its tube's track. It returns nil if the box says nothing of distance.
func (e *Estimator) follow(tube int, box *wire.Box) *track {
	kind, seen := scene.KindOf(box.Agent()), box.Sighting
	if seen == nil || kind.Height == 0 {
		return nil
	}
	t, share := e.Tracks[tube], float64(e.view.Share)
	if t == nil {
		t = e.predecessor(geom.Float64(seen.Box))
	}
	if t == nil {
		t, share = e.newTrack(kind, seen), 1
	} else {
		t.predict(kind, max(e.Now-t.At, 0), float64(e.view.YawRate))
	}
	if was := scene.KindOf(t.Agent); was.FourWheeled() != kind.FourWheeled() { // it is another sort of thing than was thought
		t.Height.Var = 1
	}
	t.At, t.Box, t.Agent = e.Now, geom.Float64(seen.Box), box.Agent()
	e.observe(t, box, share)
	e.observeLines(t, seen)
	if tube != 0 {
		e.Tracks[tube] = t
	}
	return t
}

// predecessor copies the track of a tube that was just now in the same place. A tube breaks when its agent
// is taken for another kind, and that is commonest when it is nearest.
func (e *Estimator) predecessor(box geom.Box[float64]) *track {
	const longestBreak = 0.3 // seconds
	var found *track
	most := 0.4
	for _, tube := range slices.Sorted(maps.Keys(e.Tracks)) {
		t := e.Tracks[tube]
		if overlap := t.Box.IoU(box); overlap > most && t.At < e.Now && e.Now-t.At < longestBreak {
			found, most = new(*t), overlap
		}
	}
	return found
}

func (e *Estimator) newTrack(kind scene.Kind, seen *wire.Sighting) *track {
	box := geom.Float64(seen.Box)
	depth := kind.Height / box.Height()
	speed, deviation := e.carSpeed()
	return &track{
		Size: filter{
			Value: math.Log(box.Height()), Var: 1,
			Rate: speed / depth, RateVar: (square(deviation) + square(2*kind.Speed)) / square(depth),
		},
		Bearing: filter{Value: middle(box), Var: 1, RateVar: square(2*kind.Speed/depth) + square(speed/depth)},
		Shape:   box.Width() / box.Height(), Height: belief{math.Log(kind.Height), 1},
	}
}

// carSpeed is through the assumed lens.
func (e *Estimator) carSpeed() (speed, deviation float64) {
	switch e.given.Mount {
	case wire.Fixed:
		return 0, 0
	case wire.Other:
		return 0, 15
	}
	zoom, speed := e.Camera.zoom(), e.Car.Speed.Value
	variance := e.Car.Speed.Var
	if e.Car.Located { // the picture's speed has the same lens as all else, but that of GPS needs the true one
		variance += square(speed) * e.Camera.Scale.Var
	}
	return speed / zoom, math.Sqrt(variance) / zoom
}

func middle(box geom.Box[float64]) float64 { return (box.Left() + box.Right()) / 2 }

// depth is in metres, through the assumed lens.
func (t *track) depth() float64 { return math.Exp(t.Height.Value - t.Size.Value) }

// predict moves the agent on at a steady velocity, which makes it grow and sweep ever faster as it nears.
func (t *track) predict(kind scene.Kind, dt, yawRate float64) {
	sideways := vehicleWander
	if kind.OnFoot {
		sideways = walkerWander
	}
	nearer, depth := 1/max(1-t.Size.Rate*dt, 0.5), t.depth()
	upset := square(t.Size.Rate) * upsetWander
	t.Size.predict(dt, vehicleWander/depth+upset)
	t.Size.Rate = min(t.Size.Rate*nearer, fastestGrowth)
	t.Bearing.predict(dt, sideways/depth+upset/2)
	t.Bearing.Value -= yawRate * dt
	t.Bearing.Rate *= square(nearer)
}

func (e *Estimator) observe(t *track, sighted *wire.Box, share float64) {
	kind, seen, box := scene.KindOf(sighted.Agent()), sighted.Sighting, t.Box
	boxShare := max(share, float64(seen.Share))
	deviation := sizeError + edgeError/box.Height()
	cut := seen.CutHeight || e.Camera.hides(box.Bottom(), &e.view)
	switch {
	case !cut:
		t.Size.observeValue(reading{math.Log(box.Height()), deviation, boxShare})
		t.Whole += share
		if !seen.CutWidth {
			t.Shape += share * (box.Width()/box.Height() - t.Shape) / 2
		}
		e.observeHeight(t, sighted, share)
	case t.Whole == 0 || math.Log(box.Height()) > t.Size.Value: // it is at least as tall as what shows
		t.Size.observeValue(reading{math.Log(box.Height()), 2 * deviation, boxShare})
	case kind.Motor && !seen.CutWidth:
		t.Size.observeValue(reading{math.Log(box.Width() / t.Shape), 2 * deviation, boxShare})
	case t.Size.Value > math.Log(box.Height()/leastShown):
		t.Size.observeValue(reading{math.Log(box.Height() / leastShown), 2 * deviation, boxShare})
	}
	t.Bearing.observeValue(reading{middle(box), sizeError*box.Width() + edgeError, boxShare})
	if seen.Growth.Known() && seen.Sweep.Known() {
		e.observeFlow(t, seen, share)
	}
	if speed, deviation := e.carSpeed(); kind.OnFoot { // whatever a walker does, the gap closes at about the car's speed
		t.Size.observeRate(reading{speed / t.depth(), math.Hypot(deviation, 1.5*kind.Speed) / t.depth(), share})
	}
}

func (e *Estimator) observeFlow(t *track, seen *wire.Sighting, share float64) {
	t.Followed = true
	growth, sweep := float64(seen.Growth.Value), float64(seen.Sweep.Value)
	// Flow slips on what changes fast.
	sureGrowth := t.Size.Rate - outlier*math.Sqrt(t.Size.RateVar)
	deviation := math.Hypot(float64(seen.Growth.Error), flowSlip*square(max(math.Abs(growth), sureGrowth)))
	// If it has lost the agent's size, it has lost its place too.
	lost := max(math.Abs(growth-t.Size.Rate)/math.Sqrt(square(deviation)+t.Size.RateVar)/outlier, 1)
	t.Size.observeRate(reading{growth, deviation * lost, share})

	// A clip can mistake some turning for another heading, and has taken that turning out of the sweep.
	if speed, _ := e.carSpeed(); e.view.Heading.Known() {
		sweep += (float64(e.view.Heading.Value) - e.Camera.Heading.Value) * speed / t.depth()
	}
	t.Bearing.observeRate(reading{sweep, float64(seen.Sweep.Error) * square(lost), share})
}
