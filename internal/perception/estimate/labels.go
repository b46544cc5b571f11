package estimate

import (
	"math"

	"roadstream/internal/clip/wire"
	"roadstream/internal/logic/labelset"
	"roadstream/internal/perception/scene"
)

var (
	movAway, movTow, stop = labelset.MustIndex("MovAway"), labelset.MustIndex("MovTow"), labelset.MustIndex("Stop")
	xingFmLft, xingFmRht  = labelset.MustIndex("XingFmLft"), labelset.MustIndex("XingFmRht")

	vehLane, outgoLane, incomLane = labelset.MustIndex("VehLane"), labelset.MustIndex("OutgoLane"), labelset.MustIndex("IncomLane")
	lftPav, rhtPav                = labelset.MustIndex("LftPav"), labelset.MustIndex("RhtPav")
)

// Labels lists the actions and locations that can be scored from a camera. Directions, lanes and
// pavements take their meaning from a car that drives forwards. All but the directions need a Road.
func Labels(camera wire.Camera, hasRoad bool) []int {
	switch camera.Mount {
	case wire.Forward:
		if !hasRoad {
			return []int{movAway, movTow, stop}
		}
		return []int{movAway, movTow, stop, xingFmLft, xingFmRht, vehLane, outgoLane, incomLane, lftPav, rhtPav}
	case wire.Fixed:
		return []int{stop}
	default:
		return nil
	}
}

// EgoActions lists the car's own actions that can be scored from a camera.
func EgoActions(camera wire.Camera) []string {
	if camera.Mount != wire.Forward {
		return nil
	}
	return []string{"AV-Stop", "AV-Mov", "AV-TurRht", "AV-TurLft"}
}

// halfLane is in metres. Without lines, an agent whose middle is this near the car's path is in its lane.
const halfLane = 1.7

// pathError is in metres. Traffic that is in our lane must stray so much further from the path to leave it.
const pathError = 0.5

// widestRoad is in metres. Roadway that is further from the car's path is a car park or a side street.
const widestRoad = 11

// likelihoods gives each label's probability. ROAD-R lets a box be both stopped and moving, or crossing
// and on the pavement, so such rivals share one probability here.
func (e *Estimator) likelihoods(t *track, box *wire.Box) map[int]float64 {
	kind, m := scene.KindOf(box.Agent()), e.motion(t)
	// Flow errs in the same way from one clip to the next, so the filters are surer than they should be.
	m.ClosingError = float64(box.Sighting.Growth.Error) * m.Ahead
	m.SweepError = float64(box.Sighting.Sweep.Error) * m.Ahead
	on, off := m.Classify(kind, float64(box.Sighting.OnRoad))
	stopped, away, towards := on.Stopped+off.Stopped, on.Away+off.Away, on.Towards+off.Towards
	leads := away
	if kind.OnFoot {
		leads = 0
	}
	aside, halfWidth, painted := e.laneOffset(t, m, leads)
	if t.InLane && !kind.OnFoot && !painted {
		halfWidth += pathError
	}
	// The borders are sharp, so that an agent near one gets the likelier side and not neither.
	const border = 0.1
	right := scene.Above(aside, 0, border)
	inLane := scene.Above(aside, -halfWidth, border) - scene.Above(aside, halfWidth, border)
	t.InLane = inLane > 0.5
	elsewhere := 0.0
	if kind.Motor {
		elsewhere = e.keepsClear(box, m, painted, on)
	}

	kerbSide := scene.Above(float64(m.Traffic)*aside, 0, border)
	// A walker's lane goes by the side of the road, and that of traffic by the way that it drives. A vehicle
	// that stands beside our lane gets none, since a parked one cannot be told from one in a queue.
	outgoing, incoming := on.Sum()*kerbSide, on.Sum()*(1-kerbSide)
	if !kind.OnFoot {
		outgoing, incoming = on.Away, on.Towards
	}
	beside := (1 - inLane) * (1 - scene.Above(math.Abs(aside), widestRoad, border))
	pavement := off.Sum()
	if kind.Motor {
		pavement = 0
	}
	return map[int]float64{
		stop: stopped, movAway: away, movTow: towards, xingFmLft: on.Rightwards, xingFmRht: on.Leftwards,
		vehLane: (on.Sum() - elsewhere) * inLane, outgoLane: outgoing * beside, incomLane: incoming*beside + min(elsewhere, incoming)*inLane,
		lftPav: pavement * (1 - right), rhtPav: pavement * right,
	}
}
