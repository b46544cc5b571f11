package scene

import (
	"math"

	"roadstream/internal/clip/geom"
)

// motion is an agent's place and velocity, in metres and seconds, at the picture in which it was detected.
// Its axes are the car's at that moment: right, and ahead.
type motion struct {
	right, ahead float64
	kerbward     float64 // right, but towards the side that traffic keeps to
	shape        float64 // the box's width over its height
	// The agent's own velocity, net of the car's, and the covariance of its error.
	velocity ray
	errors   covariance
	// closing is how fast the distance shrinks by the box's growth alone.
	closing, closingError float64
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

// measure fits a straight, steady path to an agent's boxes. It fails for one that was not followed.
func (a *agent) measure(ego egomotion, offsets []float64, l lens) (m motion, ok bool) {
	if a.kind.height == 0 || a.track.Last-a.track.First < 2 {
		return m, false
	}
	var times, rights, aheads, depths []float64
	for i := a.track.First; i <= a.track.Last; i++ {
		box, t, yaw := a.track.Boxes[i], offsets[i]-offsets[a.key], ego.yawBetween(a.key, i)
		depth, seen := a.kind.height*l.focalY/box.Height(), l.foot(box).x
		sin, cos := math.Sincos(yaw - math.Atan(ego.heading.x))
		driven := ego.speed * t
		times, depths = append(times, t), append(depths, depth)
		rights = append(rights, depth*(seen*cos+sin)+driven*yaw/2)
		aheads = append(aheads, depth*(cos-seen*sin)+driven)
	}
	right, ahead, depth := fitLine(times, rights), fitLine(times, aheads), fitLine(times, depths)
	m = motion{right: right.value, ahead: max(ahead.value, 0.5), velocity: ray{right.slope, ahead.slope}, closing: -depth.slope}

	// A box's size is known to a fraction of a pixel at best, and a walker's changes with each step.
	box, span := a.box(), times[len(times)-1]-times[0]
	m.kerbward = m.right
	if ego.leftTraffic {
		m.kerbward = -m.right
	}
	m.shape = box.Width() / box.Height() * l.focalY / l.focalX
	sizeError := 0.008 + 0.5/box.Height()
	if a.kind.onFoot {
		sizeError += 0.07
	}
	m.closingError = math.Hypot(depth.slopeError, m.ahead*sizeError/span)
	m.errors = covariance{}.
		plus(ray{m.right / m.ahead, 1}.times(m.closingError)).
		plus(ray{0, ego.speedError}).
		plus(m.velocity.minus(ray{0, ego.speed}).times(heightError)).
		plus(ray{0.1 + m.ahead*(0.001/span+0.1*math.Abs(ego.yawRate)) + 0.02*ego.speed, 0})
	if a.kind.onFoot { // a walker sways, and is so slow that every other error weighs more
		m.errors = m.errors.plus(ray{0.15, 0}).plus(ray{0, 0.3 + 0.25*ego.speed})
	}
	return m, true
}

// line is a least-squares line through time: its value at 0, and its slope.
type line struct{ value, slope, slopeError float64 }

func fitLine(times, values []float64) (l line) {
	n := float64(len(times))
	var meanTime, mean, spread, scatter float64
	for i, t := range times {
		meanTime, mean = meanTime+t/n, mean+values[i]/n
	}
	for i, t := range times {
		l.slope, spread = l.slope+(t-meanTime)*(values[i]-mean), spread+square(t-meanTime)
	}
	l.slope /= spread
	l.value = mean - l.slope*meanTime
	for i, t := range times {
		scatter += square(values[i] - l.value - l.slope*t)
	}
	l.slopeError = math.Sqrt(scatter / (n - 2) / spread)
	return l
}

// actions holds a number for each thing that an agent can do.
type actions struct{ stopped, away, towards, rightwards, leftwards float64 }

func (a actions) sum() float64 { return a.stopped + a.away + a.towards + a.rightwards + a.leftwards }

// weighted multiplies by how usual it is to stand, to go along the road each way, and to go across it each way.
func (a actions) weighted(standing, along, across float64) actions {
	return actions{a.stopped * standing, a.away * along, a.towards * along, a.rightwards * across, a.leftwards * across}
}

func (a actions) times(k float64) actions { return a.weighted(k, k, k) }

// fits is how well the measured velocity fits standing still, and moving at the kind's usual speed in each direction.
func (m motion) fits(k kind) actions {
	moving := func(direction ray) float64 {
		across := ray{-direction.y, direction.x}.times(0.3 * k.speed)
		at := func(share float64) float64 {
			spread := m.errors.plus(direction.times(share * k.speedSpread)).plus(across.times(share))
			return spread.density(m.velocity.minus(direction.times(share * k.speed)))
		}
		if k.onFoot {
			return at(1)
		}
		return 0.75*at(1) + 0.25*at(0.4) // traffic often crawls
	}
	standing := m.errors.plus(ray{0.1, 0}).plus(ray{0, 0.1}).density(m.velocity)
	return actions{standing, moving(ray{0, 1}), moving(ray{0, -1}), moving(ray{1, 0}), moving(ray{-1, 0})}
}

// classify returns the probability of each action on the roadway and off it, which add up to 1. OnRoad
// is what the picture alone says. Where the measurement cannot tell the actions apart, as for a distant
// walker seen from a fast car, none comes to a half.
func (m motion) classify(k kind, onRoad float64) (on, off actions) {
	on, off = m.weigh(k, onRoad)
	road := on.sum() / (on.sum() + off.sum())
	if k.onFoot { // crossing is a sign of being on the road, but standing must not talk anyone off it
		road = max(road, onRoad)
	}
	return on.times(road / on.sum()), off.times((1 - road) / off.sum())
}

// plausibility is how usual the measured velocity is for the kind, whatever it does and wherever.
func (m motion) plausibility(k kind) float64 {
	on, off := m.weigh(k, 0.5)
	return on.sum() + off.sum()
}

func (m motion) weigh(k kind, onRoad float64) (on, off actions) {
	fits := m.fits(k)
	onRoad = min(max(onRoad, 0.03), 0.97)
	switch {
	case k.onFoot:
		// Someone in the middle of the road is there to cross it, while at its edge people also walk along.
		// And only from the side does a stride widen the box.
		across := 0.3 + 3*math.Exp(-square(m.right/2.2)/2)
		stride := math.Pow(min(m.shape, 0.6)/0.4, 1.5)
		on, off = fits.weighted(0.14, 0.1, 0.33*across*stride), fits.weighted(0.32, 0.26, 0.08*stride)
	case k.motor: // off the road, it is parked
		on, off = fits.weighted(0.35, 0.28, 0.045), fits.weighted(0.98, 0.008, 0.002)
		// Traffic seldom comes at us along our own kerb.
		on.towards *= 1 - 0.9*above(m.kerbward, 1, 1+0.05*m.ahead)
		onRoad = max(onRoad, 0.5) // the bonnet or another car often hides the ground under it
	default:
		on, off = fits.weighted(0.2, 0.33, 0.07), fits.weighted(0.3, 0.28, 0.07)
	}
	return on.times(onRoad), off.times(1 - onRoad)
}

// closingSpeed weighs the box's growth against the car's own speed, which is most of the answer for a walker.
func (m motion) closingSpeed(k kind, ego egomotion) (speed, deviation float64) {
	measured, expected := 1/square(m.closingError), 1/(square(ego.speedError)+square(0.7*k.speed))
	return (measured*m.closing + expected*ego.speed) / (measured + expected), 1 / math.Sqrt(measured+expected)
}

const (
	usualShape = 0.41 // a walker's width over their height, on average through a stride
	// The shape that was detected is forgotten by this share in a quarter of a second, which is half a step.
	shapeFading = 0.3
)

// steady gives a walker's boxes the size that a steady approach would. A stride changes their shape, so
// away from the picture in which it was detected, it is drawn towards the usual one.
func (a *agent) steady(ego egomotion, offsets []float64, l lens) {
	closing, _ := a.motion.closingSpeed(a.kind, ego)
	depth, _ := a.depth(l)
	cutHeight, cutWidth := l.cut(a.box())
	whole := !cutHeight && !cutWidth && a.motion.shape < 2*usualShape
	for i := a.track.First; i <= a.track.Last; i++ {
		box, scale := a.track.Boxes[i], depth/max(depth-closing*(offsets[i]-offsets[a.key]), depth/2)
		// The points that were followed are on the upper body.
		x, chest := (box.Left()+box.Right())/2, box.Top()+0.36*box.Height()
		width, height := scale*a.box().Width(), scale*a.box().Height()
		if whole {
			width *= math.Pow(usualShape/a.motion.shape, shapeFading*min(math.Abs(offsets[i]-offsets[a.key])/0.25, 1))
		}
		if i != a.key {
			a.track.Boxes[i] = geom.FromCentre(x, chest+0.14*height, width, height)
		}
	}
}
