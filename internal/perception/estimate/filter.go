package estimate

import "math"

// filter is a Kalman filter of two numbers, most often a value and its rate.
type filter struct {
	Value, Rate         float64
	Var, Covar, RateVar float64
}

// predict lets time pass, in which the rate wanders by so much in a second.
func (f *filter) predict(dt, wander float64) {
	noise := square(wander) * dt
	f.Value += f.Rate * dt
	f.Var += dt * (2*f.Covar + dt*f.RateVar + dt*noise/3)
	f.Covar += dt * (f.RateVar + noise/2)
	f.RateVar += noise
}

// reading is a measurement with its standard deviation. Share is how much of it is counted this time.
type reading struct{ value, deviation, share float64 }

// outlier is the standard deviations beyond which a reading pulls no harder.
const outlier = 2

// observe takes a reading of a times the value plus b times the rate.
func (f *filter) observe(a, b float64, r reading) {
	toValue, toRate := a*f.Var+b*f.Covar, a*f.Covar+b*f.RateVar
	predicted := a*toValue + b*toRate
	surprise := r.value - a*f.Value - b*f.Rate
	spread := predicted + r.variance(surprise, predicted)
	f.Value, f.Rate = f.Value+surprise*toValue/spread, f.Rate+surprise*toRate/spread
	f.Var, f.Covar, f.RateVar = f.Var-toValue*toValue/spread, f.Covar-toValue*toRate/spread, f.RateVar-toRate*toRate/spread
}

func (f *filter) observeValue(r reading) { f.observe(1, 0, r) }
func (f *filter) observeRate(r reading)  { f.observe(0, 1, r) }

func (r reading) variance(surprise, predicted float64) float64 {
	own := square(r.deviation)
	return own / r.share * max(1, math.Abs(surprise)/outlier/math.Sqrt(predicted+own))
}

// belief is a Kalman filter of one number.
type belief struct{ Value, Var float64 }

func (b *belief) observe(r reading) {
	surprise := r.value - b.Value
	gain := b.Var / (b.Var + r.variance(surprise, b.Var))
	b.Value, b.Var = b.Value+gain*surprise, (1-gain)*b.Var
}

func square(x float64) float64 { return x * x }
