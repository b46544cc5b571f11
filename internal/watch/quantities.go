package watch

import (
	"math"
	"slices"

	"roadstream/event"
)

// Features are a tube's in the picture: the middle of its box's bottom edge and the box's size, as shares
// of the frame, and the speed of that point in such shares a second.
var Features = []string{"x", "y", "width", "height", "speed"}

// Quantities are all that a rule can compare: the Features, and then those in metres and seconds.
var Quantities = slices.Concat(Features, []string{"distance", "ttc", "ego_speed", "headway", "miss"})

const velocityWindow = 0.5 // seconds over which a velocity is averaged

// Motion follows one tube. Its fields are exported to be saved.
type Motion struct {
	Seen           bool
	X, Y, At       float64
	VX, VY, Weight float64
}

// Observe returns the tube's Features. At its first box, the speed is NaN.
func (m *Motion) Observe(box [4]float64, offset float64) []float64 {
	x, y := (box[0]+box[2])/2, box[3]
	if dt := offset - m.At; m.Seen && dt > 0 {
		share := dt / (dt + velocityWindow)
		m.VX, m.VY, m.Weight = m.VX+share*((x-m.X)/dt-m.VX), m.VY+share*((y-m.Y)/dt-m.VY), m.Weight+share*(1-m.Weight)
	}
	m.Seen, m.X, m.Y, m.At = true, x, y, offset
	return []float64{x, y, box[2] - box[0], box[3] - box[1], math.Hypot(m.VX, m.VY) / m.Weight}
}

// quantities returns those of an object in a frame. One that is unknown is NaN, which satisfies no comparison.
func (m *Motion) quantities(o *event.Object, frame *event.Event) []float64 {
	egoSpeed := math.NaN()
	switch {
	case frame.Position != nil:
		egoSpeed = frame.Position.Speed
	case frame.Ego != nil:
		egoSpeed = known(frame.Ego.Speed)
	}
	distance := known(o.Distance)
	return append(m.Observe(o.Box, frame.Offset), distance, known(o.TTC), egoSpeed, distance/known(egoSpeed), known(o.Miss))
}

func known(measure float64) float64 {
	if measure > 0 {
		return measure
	}
	return math.NaN()
}
