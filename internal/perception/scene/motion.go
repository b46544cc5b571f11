package scene

import (
	"math"

	"roadstream/internal/clip/geom"
	"roadstream/internal/clip/wire"
)

// Motion is an agent's place and velocity, in metres and seconds. Its axes are the car's: right, and ahead.
type Motion struct {
	Right, Ahead         float64
	Rightwards, Forwards float64 // its own velocity, net of the car's
	Shape                float64 // its box's width over its height
	// The standard deviations of its velocity along the line of sight, and across the view.
	ClosingError, SweepError float64
	// The car's own speed, and the standard deviation of that.
	CarSpeed, CarSpeedError float64
	Traffic                 wire.Side // 0 if unknown

	closing float64 // how fast the distance shrinks, by the box's growth alone
}

// measure fits a straight, steady path to an agent's boxes. It fails for one that was not followed.
func (a *agent) measure(ego egomotion, offsets []float64, l lens) (m Motion, ok bool) {
	if a.kind.Height == 0 || a.track.Last-a.track.First < 2 {
		return m, false
	}
	var times, rights, aheads, depths []float64
	for i := a.track.First; i <= a.track.Last; i++ {
		box, t, yaw := a.track.Boxes[i], offsets[i]-offsets[a.key], ego.yawBetween(a.key, i)
		depth, seen := a.kind.Height*l.focalY/box.Height(), l.foot(box).x
		sin, cos := math.Sincos(yaw - math.Atan(ego.heading.x))
		driven := ego.speed * t
		times, depths = append(times, t), append(depths, depth)
		rights = append(rights, depth*(seen*cos+sin)+driven*yaw/2)
		aheads = append(aheads, depth*(cos-seen*sin)+driven)
	}
	right, ahead, depth := fitLine(times, rights), fitLine(times, aheads), fitLine(times, depths)
	m = Motion{
		Right: right.value, Ahead: max(ahead.value, 0.5), Rightwards: right.slope, Forwards: ahead.slope,
		CarSpeed: ego.speed, CarSpeedError: ego.speedError, Traffic: ego.traffic, closing: -depth.slope,
	}

	// A box's size is known to a fraction of a pixel at best, and a walker's changes with each step.
	box, span := a.box(), times[len(times)-1]-times[0]
	m.Shape = box.Width() / box.Height() * l.focalY / l.focalX
	sizeError := 0.008 + 0.5/box.Height()
	if a.kind.OnFoot {
		sizeError += 0.07
	}
	m.ClosingError = math.Hypot(depth.slopeError, m.Ahead*sizeError/span)
	m.SweepError = 0.1 + m.Ahead*(0.001/span+0.1*math.Abs(ego.yawRate)) + 0.02*ego.speed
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

// closingSpeed weighs the box's growth against the car's own speed, which is most of the answer for a walker.
func (m Motion) closingSpeed(k Kind, ego egomotion) float64 {
	measured, expected := 1/square(m.ClosingError), 1/(square(ego.speedError)+square(0.7*k.Speed))
	return (measured*m.closing + expected*ego.speed) / (measured + expected)
}

const (
	usualShape = 0.41 // a walker's width over their height, on average through a stride
	// The shape that was detected is forgotten by this share in a quarter of a second, which is half a step.
	shapeFading = 0.3
)

// steady gives a walker's boxes the size that a steady approach would. A stride changes their shape, so
// away from the picture in which it was detected, it is drawn towards the usual one.
func (a *agent) steady(ego egomotion, offsets []float64, l lens) {
	closing := a.motion.closingSpeed(a.kind, ego)
	depth, _ := a.depth(l)
	cutHeight, cutWidth := l.cut(a.box())
	whole := !cutHeight && !cutWidth && a.motion.Shape < 2*usualShape
	for i := a.track.First; i <= a.track.Last; i++ {
		box, scale := a.track.Boxes[i], depth/max(depth-closing*(offsets[i]-offsets[a.key]), depth/2)
		// The points that were followed are on the upper body.
		x, chest := (box.Left()+box.Right())/2, box.Top()+0.36*box.Height()
		width, height := scale*a.box().Width(), scale*a.box().Height()
		if whole {
			width *= math.Pow(usualShape/a.motion.Shape, shapeFading*min(math.Abs(offsets[i]-offsets[a.key])/0.25, 1))
		}
		if i != a.key {
			a.track.Boxes[i] = geom.FromCentre(x, chest+0.14*height, width, height)
		}
	}
}
