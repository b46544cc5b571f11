package scene

import "math"

// Actions holds a number for each thing that an agent can do.
type Actions struct{ Stopped, Away, Towards, Rightwards, Leftwards float64 }

// Sum adds them up.
func (a Actions) Sum() float64 { return a.Stopped + a.Away + a.Towards + a.Rightwards + a.Leftwards }

// weighted multiplies by how usual it is to stand, to go along the road each way, and to go across it each way.
func (a Actions) weighted(standing, along, across float64) Actions {
	return Actions{a.Stopped * standing, a.Away * along, a.Towards * along, a.Rightwards * across, a.Leftwards * across}
}

func (a Actions) times(k float64) Actions { return a.weighted(k, k, k) }

// fits is how well the measured velocity fits standing still, and moving at the kind's usual speed in each direction.
func (m Motion) fits(k Kind) Actions {
	velocity := ray{m.Rightwards, m.Forwards}
	fast := 1.0
	if k.Motor {
		fast = max(m.CarSpeed/k.Speed, 1)
	}
	moving := func(direction ray) float64 {
		across := ray{-direction.y, direction.x}.times(0.3 * k.Speed)
		at := func(share float64) float64 {
			expected := direction.times(share * k.Speed)
			spread := m.errors(k, expected).plus(direction.times(share * k.speedSpread)).plus(across.times(min(share, 1)))
			return spread.density(velocity.minus(expected))
		}
		if k.OnFoot {
			return at(1)
		}
		// Traffic often crawls, and on a fast road it is as fast as we are.
		return 0.5*at(1) + 0.25*at(0.4) + 0.25*at(fast)
	}
	standing := m.errors(k, ray{}).plus(ray{0.1, 0}).plus(ray{0, 0.1}).density(velocity)
	return Actions{standing, moving(ray{0, 1}), moving(ray{0, -1}), moving(ray{1, 0}), moving(ray{-1, 0})}
}

// Classify returns the probability of each action on the roadway and off it, which add up to 1. OnRoad
// is what the picture alone says. Where the measurement cannot tell the actions apart, as for a distant
// walker seen from a fast car, none comes to a half.
func (m Motion) Classify(k Kind, onRoad float64) (on, off Actions) {
	on, off = m.weigh(k, onRoad)
	road := on.Sum() / (on.Sum() + off.Sum())
	if k.OnFoot { // crossing is a sign of being on the road, but standing must not talk anyone off it
		road = max(road, onRoad)
	}
	return on.times(road / on.Sum()), off.times((1 - road) / off.Sum())
}

// plausibility is how usual the measured velocity is for the kind, whatever it does and wherever.
func (m Motion) plausibility(k Kind) float64 {
	on, off := m.weigh(k, 0.5)
	return on.Sum() + off.Sum()
}

func (m Motion) weigh(k Kind, onRoad float64) (on, off Actions) {
	fits := m.fits(k)
	onRoad = min(max(onRoad, 0.03), 0.97)
	switch {
	case k.OnFoot:
		// Someone in the middle of the road is there to cross it, while at its edge people also walk along.
		// And only from the side does a stride widen the box.
		across := 0.3 + 3*math.Exp(-square(m.Right/2.2)/2)
		stride := math.Pow(min(m.Shape, 0.6)/0.4, 1.5)
		on, off = fits.weighted(0.14, 0.1, 0.33*across*stride), fits.weighted(0.32, 0.26, 0.08*stride)
	case k.Motor: // off the road, it is parked
		on, off = fits.weighted(0.35, 0.28, 0.045), fits.weighted(0.98, 0.008, 0.002)
		// Traffic seldom comes at us along our own kerb.
		on.Towards *= 1 - 0.9*Above(float64(m.Traffic)*m.Right, 1, 1+0.05*m.Ahead)
		onRoad = max(onRoad, 0.5) // the bonnet or another car often hides the ground under it
	default:
		on, off = fits.weighted(0.2, 0.33, 0.07), fits.weighted(0.3, 0.28, 0.07)
	}
	return on.times(onRoad), off.times(1 - onRoad)
}

// errors is the covariance of the measured velocity, if the true one is as expected.
func (m Motion) errors(k Kind, expected ray) covariance {
	errors := covariance{}.
		plus(ray{m.Right / m.Ahead, 1}.times(m.ClosingError)).
		plus(ray{0, m.CarSpeedError}).
		plus(expected.minus(ray{0, m.CarSpeed}).times(heightError)).
		plus(ray{m.SweepError, 0})
	if k.OnFoot { // a walker sways, and is so slow that every other error weighs more
		errors = errors.plus(ray{0.15, 0}).plus(ray{0, 0.3 + 0.25*m.CarSpeed})
	}
	return errors
}

// covariance is that of a vector's x and y.
type covariance struct{ xx, xy, yy float64 }

// plus adds an independent error, which one standard deviation moves by the given vector.
func (c covariance) plus(e ray) covariance {
	return covariance{c.xx + e.x*e.x, c.xy + e.x*e.y, c.yy + e.y*e.y}
}

// density is that of a Gaussian about 0, up to a constant, but with the heavier tails of Student's t.
func (c covariance) density(at ray) float64 {
	const freedom = 6
	determinant := c.xx*c.yy - c.xy*c.xy
	distance := (c.yy*at.x*at.x - 2*c.xy*at.x*at.y + c.xx*at.y*at.y) / determinant
	return math.Pow(1+distance/freedom, -(freedom+2)/2) / math.Sqrt(determinant)
}
