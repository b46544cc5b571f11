package review

import (
	"math"

	"roadstream/internal/store/eventdb"
)

const maxPoints = 2000

// Route is the way that a drive took. Each point is an offset, a latitude, a longitude and a speed.
type Route struct {
	Lines [][][4]float64 `json:"lines"`
}

// Route returns a drive's, thinned evenly in time.
func (l *Library) Route(id string) (Route, error) {
	d, err := l.driveWithFrames(id)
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

// distance is nil if there never was a fix.
func (d *drive) distance() *float64 {
	var driven eventdb.Odometer
	if d.driven != nil {
		driven = *d.driven
	} else {
		var last frameEntry
		for _, m := range d.frames {
			if m.hasFix {
				last = m
				driven.Pass(m.lat, m.lon, false)
			}
		}
		if last.hasFix {
			driven.Pass(last.lat, last.lon, true)
		}
	}
	if !driven.Located {
		return nil
	}
	return new(math.Round(driven.Metres))
}
