package gps

import (
	"math"

	"roadstream/event"
)

// Fixes are close together, so the earth is taken to be flat between them.
const (
	radians         = math.Pi / 180
	metresPerDegree = 6_371_009 * radians
)

// turn returns the shorter way from one angle to another, in degrees.
func turn(from, to float64) float64 { return math.Remainder(to-from, 360) }

func course(from, to event.Position) (metres, heading float64) {
	north, east := to.Lat-from.Lat, turn(from.Lon, to.Lon)*math.Cos((from.Lat+to.Lat)/2*radians)
	return math.Hypot(north, east) * metresPerDegree, math.Atan2(east, north) / radians
}

func between(a, b event.Position, share float64) event.Position {
	return event.Position{
		Lat: a.Lat + share*(b.Lat-a.Lat), Lon: a.Lon + share*turn(a.Lon, b.Lon),
		Speed: a.Speed + share*(b.Speed-a.Speed), Heading: a.Heading + share*turn(a.Heading, b.Heading),
	}
}

// advance goes on at the same speed and heading.
func advance(p event.Position, seconds float64) event.Position {
	degrees := p.Speed * seconds / metresPerDegree
	east, north := math.Sincos(p.Heading * radians)
	p.Lon += degrees * east / math.Cos(p.Lat*radians)
	p.Lat = min(max(p.Lat+degrees*north, -90), 90)
	return p
}

// rounded brings the angles into their ranges, and keeps about a centimetre.
func rounded(p event.Position) *event.Position {
	return &event.Position{
		Lat: math.Round(p.Lat*1e7) / 1e7, Lon: math.Round(math.Remainder(p.Lon, 360)*1e7) / 1e7,
		Speed: math.Round(p.Speed*100) / 100, Heading: math.Mod(math.Round(p.Heading*10)+7200, 3600) / 10,
	}
}
