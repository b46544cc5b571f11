package tube

import "roadstream/internal/clip/geom"

// The motion model's standard deviations, in box sizes, for each number of a shape. Scaling by
// the box makes them hold at any distance, and times in seconds at any frame rate.
var (
	jitter       = shape{0.06, 0.06, 0.1, 0.1} // of a detector's box
	initialSpeed = shape{4, 1.5, 1, 1}         // per second
)

const (
	drift      = 0.5  // how much the velocity changes in a second, in box sizes per second
	looming    = 1.0  // the same, as a share of the velocity: in the picture, objects speed up as they come near
	sizeMargin = 0.02 // added to a box's size, since small boxes are no steadier than this
	minInView  = 0.3  // the share of an unseen box that must be predicted inside the frame
)

// motion is a constant-velocity Kalman filter on each number of a shape, as in SORT (Bewley et
// al., 2016), but in continuous time.
type motion [4]axis

type axis struct {
	value, rate              float64
	valueVar, covar, rateVar float64
}

func newMotion(s shape) motion {
	var m motion
	for i, v := range s {
		m[i].value = v
	}
	for i := range m {
		m[i].valueVar = square(jitter[i] * m.size(i))
		m[i].rateVar = square(initialSpeed[i] * m.size(i))
	}
	return m
}

// size is the box's extent in the direction of axis i.
func (m *motion) size(i int) float64 { return m[2+i%2].value + sizeMargin }

// noise is the variance of a detected box about the true box. innovationVar is its variance about the estimate.
func (m *motion) noise(i int) float64         { return square(jitter[i] * m.size(i)) }
func (m *motion) innovationVar(i int) float64 { return m[i].valueVar + m.noise(i) }

func (m *motion) predict(dt float64) {
	for i := range m {
		a := &m[i]
		q := square(drift*m.size(i)) + square(looming*a.rate)
		a.value += a.rate * dt
		a.valueVar += dt * (2*a.covar + dt*(a.rateVar+q*dt/3))
		a.covar += dt * (a.rateVar + q*dt/2)
		a.rateVar += q * dt
	}
	m[2].value, m[3].value = max(m[2].value, minSide), max(m[3].value, minSide)
}

func (m *motion) observe(s shape) {
	for i, v := range s {
		a := &m[i]
		variance, innovation := m.innovationVar(i), v-a.value
		valueGain, rateGain := a.valueVar/variance, a.covar/variance
		a.value += valueGain * innovation
		a.rate += rateGain * innovation
		a.rateVar -= rateGain * a.covar
		a.covar *= 1 - valueGain
		a.valueVar *= 1 - valueGain
	}
}

func (m *motion) box() box { return geom.FromCentre(m[0].value, m[1].value, m[2].value, m[3].value) }

func (m *motion) hasLeft() bool {
	b := m.box()
	return b.Clipped().Area() < minInView*b.Area()
}

func square(v float64) float64 { return v * v }
