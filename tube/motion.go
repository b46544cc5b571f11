package tube

import "math"

var (
	jitterC, jitterS       = 0.06, 0.1
	accelC, accelS         = 1.0, 0.5
	speedX, speedY, speedS = 4.0, 1.5, 1.0
	sizeFloor              = 0.01
	persp                  = 1.0
	leftShare              = 0.0
)

// motion is a Kalman filter with constant velocity on each number of a shape.
type motion [4]axis

type axis struct {
	value, rate              float64
	valueVar, covar, rateVar float64
}

func pick(i int, c, s float64) float64 {
	if i < 2 {
		return c
	}
	return s
}

func newMotion(b box) motion {
	var m motion
	for i, v := range b.shape() {
		m[i].value = v
	}
	for i := range m {
		m[i].valueVar = m.jitter(i)
		m[i].rateVar = square([4]float64{speedX, speedY, speedS, speedS}[i] * m.scale(i))
	}
	return m
}

func (m *motion) scale(i int) float64  { return m[2+i%2].value + sizeFloor }
func (m *motion) jitter(i int) float64 { return square(pick(i, jitterC, jitterS) * m.scale(i)) }

func (m *motion) predict(dt float64) {
	g := 1 / (1 - min(max(persp*m[3].rate/m[3].value*dt, -0.3), 0.3))
	var noise [4]float64
	for i := range m {
		noise[i] = square(pick(i, accelC, accelS) * m.scale(i))
	}
	for i := range m {
		a, q := &m[i], noise[i]
		a.value += a.rate * dt * g
		a.rate *= g * g
		a.valueVar += dt * (2*a.covar + dt*(a.rateVar+q*dt/3))
		a.covar += dt * (a.rateVar + q*dt/2)
		a.rateVar += q * dt
	}
	m[2].value, m[3].value = max(m[2].value, minSide), max(m[3].value, minSide)
}

func (m *motion) observe(b box) {
	var noise [4]float64
	for i := range m {
		noise[i] = m.jitter(i)
	}
	for i, v := range b.shape() {
		a := &m[i]
		spread, surprise := a.valueVar+noise[i], v-a.value
		valueGain, rateGain := a.valueVar/spread, a.covar/spread
		a.value += valueGain * surprise
		a.rate += rateGain * surprise
		a.rateVar -= rateGain * a.covar
		a.covar *= 1 - valueGain
		a.valueVar *= 1 - valueGain
	}
}

func (m *motion) shape() shape { return shape{m[0].value, m[1].value, m[2].value, m[3].value} }

func (m *motion) hasLeft() bool {
	b := m.shape().box()
	return b.clipped().area() <= leftShare*b.area()
}

type forecast struct {
	box       box
	shape     shape
	precision [4]float64
	peak      float64
	reach     float64
}

var evidence, tail = 12.0, 6.0

func (m *motion) forecast() forecast {
	f := forecast{box: m.shape().box().clipped()}
	f.shape = f.box.shape()
	vagueness := 1.0
	for i := range m {
		spread := m[i].valueVar + m.jitter(i)
		f.precision[i] = 1 / spread
		vagueness *= spread / m.jitter(i)
	}
	f.peak = evidence - math.Log(vagueness)/2
	f.reach = tail * math.Expm1(2*f.peak/(tail+4))
	return f
}

func (f *forecast) logOdds(s *shape) float64 {
	var distance float64
	for i, v := range s {
		distance += square(v-f.shape[i]) * f.precision[i]
	}
	if !(distance < f.reach) {
		return 0
	}
	return f.peak - (tail+4)/2*math.Log1p(distance/tail)
}

func square(v float64) float64 { return v * v }
