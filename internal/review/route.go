package review

import "math"

const (
	maxPoints   = 2000
	earthRadius = 6371008.8 // metres
	// minStep is how far the car must go, in metres, for it to count. A parked car's fix wanders.
	minStep = 10
)

// Route is the way that a drive took. Each point is an offset, a latitude, a longitude and a speed.
type Route struct {
	Lines [][][4]float64 `json:"lines"`
}

// Route returns a drive's, thinned evenly in time.
func (l *Library) Route(id string) (Route, error) {
	d, err := l.drive(id)
	route, stride := Route{Lines: [][][4]float64{}}, len(d.frames)/maxPoints+1
	for i, m := range d.frames {
		if !m.hasFix {
			continue
		}
		begins, ends := i == 0 || !d.frames[i-1].hasFix, i+1 == len(d.frames) || !d.frames[i+1].hasFix
		if begins {
			route.Lines = append(route.Lines, nil)
		}
		if line := &route.Lines[len(route.Lines)-1]; begins || ends || i%stride == 0 {
			*line = append(*line, [4]float64{m.offset, m.lat, m.lon, m.speed})
		}
	}
	return route, err
}

// distance takes a straight line wherever the fix was lost. It is nil if there never was one.
func (d *drive) distance() *float64 {
	var metres float64
	var from, last *frameEntry
	for i := range d.frames {
		if !d.frames[i].hasFix {
			continue
		}
		last = &d.frames[i]
		if from == nil {
			from = last
		}
		if step := metresBetween(from, last); step >= minStep {
			metres, from = metres+step, last
		}
	}
	if last == nil {
		return nil
	}
	return new(math.Round(metres + metresBetween(from, last)))
}

// metresBetween is the haversine formula.
func metresBetween(a, b *frameEntry) float64 {
	const radian = math.Pi / 180
	north, east := math.Sin((b.lat*radian-a.lat*radian)/2), math.Sin((b.lon*radian-a.lon*radian)/2)
	chord := north*north + math.Cos(a.lat*radian)*math.Cos(b.lat*radian)*east*east
	return 2 * earthRadius * math.Asin(math.Sqrt(min(max(chord, 0), 1)))
}
