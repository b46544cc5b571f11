package scene

import (
	"math"

	"roadstream/internal/clip/wire"
	"roadstream/internal/logic/labelset"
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

// halfLane is in metres. An agent whose middle is this near the car's path is in its lane.
const halfLane = 1.7

// widestRoad is in metres. Roadway that is further from the car's path is a car park or a side street.
const widestRoad = 11

// offPath is how far right of the car's path an agent is. The path goes on turning as the car does.
// But traffic ahead shows which way the road runs where it is, so for that the path is the cubic that
// ends in its direction.
func (e egomotion) offPath(m motion, movesAway float64) float64 {
	// No bend goes on for ever, and a slow car's turn says little of the road beyond it.
	const bendLength = 20
	curvature, bend := e.yawRate*e.speed/(square(e.speed)+square(3)), min(m.ahead, bendLength)
	steady := curvature * bend * (m.ahead - bend/2)
	direction := min(max(m.velocity.x/max(m.velocity.y, 2), -0.7), 0.7)
	following := curvature*square(m.ahead)/6 + direction*m.ahead/3
	return m.right - steady - movesAway*(following-steady)
}

// likelihoods gives each label's probability for an agent, so many seconds after it was detected.
// OnRoad is the probability that it stands on the roadway. ROAD-R lets a box be both stopped and
// moving, or crossing and on the pavement, so such rivals share one probability here.
func (s *Scene) likelihoods(a *agent, seconds, onRoad float64) map[int]float64 {
	m := a.motion
	on, off := m.classify(a.kind, onRoad)
	stopped, away, towards := on.stopped+off.stopped, on.away+off.away, on.towards+off.towards
	leads := away
	if a.kind.onFoot {
		leads = 0
	}
	aside := s.ego.offPath(m, leads) + (1-leads)*m.velocity.x*seconds
	// The borders are sharp, so that an agent near one gets the likelier side and not neither.
	const doubt = 0.1
	right := above(aside, 0, doubt)
	inLane := above(aside, -halfLane, doubt) - above(aside, halfLane, doubt)

	kerbSide := right
	if s.camera.LeftTraffic {
		kerbSide = 1 - right
	}
	// A walker's lane goes by the side of the road, and that of traffic by the way that it drives. A vehicle
	// that stands beside our lane gets none, since a parked one cannot be told from one in a queue.
	outgoing, incoming := on.sum()*kerbSide, on.sum()*(1-kerbSide)
	if !a.kind.onFoot {
		outgoing, incoming = on.away, on.towards
	}
	beside := (1 - inLane) * (1 - above(math.Abs(aside), widestRoad, doubt))
	pavement := off.sum()
	if a.kind.motor {
		pavement = 0
	}
	return map[int]float64{
		stop: stopped, movAway: away, movTow: towards, xingFmLft: on.rightwards, xingFmRht: on.leftwards,
		vehLane: on.sum() * inLane, outgoLane: outgoing * beside, incomLane: incoming * beside,
		lftPav: pavement * (1 - right), rhtPav: pavement * right,
	}
}
