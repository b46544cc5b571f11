package eventdb

import "math"

const (
	earthRadius = 6371008.8 // metres
	// minStep is how far the car must go, in metres, for it to count. A parked car's fix wanders.
	minStep = 10
)

// An Odometer adds up the way from fix to fix, and so takes a straight line wherever the fix was lost.
type Odometer struct {
	Metres   float64
	Located  bool    // it has had a fix
	Lat, Lon float64 // up to where it has counted
}

// Pass takes the next fix. Only the last of a drive counts however near it is.
func (o *Odometer) Pass(lat, lon float64, last bool) {
	if !o.Located {
		*o = Odometer{0, true, lat, lon}
	} else if step := o.metresTo(lat, lon); step >= minStep || last {
		*o = Odometer{o.Metres + step, true, lat, lon}
	}
}

// metresTo is the haversine formula.
func (o *Odometer) metresTo(lat, lon float64) float64 {
	const radian = math.Pi / 180
	north, east := math.Sin((lat*radian-o.Lat*radian)/2), math.Sin((lon*radian-o.Lon*radian)/2)
	chord := north*north + math.Cos(o.Lat*radian)*math.Cos(lat*radian)*east*east
	return 2 * earthRadius * math.Asin(math.Sqrt(min(max(chord, 0), 1)))
}
