package watch

import (
	"cmp"
	"math"
	"slices"

	"roadstream/event"
)

// Features are a tube's in the picture: the middle of its box's bottom edge and the box's size, as shares
// of the frame, and the speed of that point in such shares a second.
var Features = []string{"x", "y", "width", "height", "speed"}

// Quantities are all that a rule can compare: the Features, and then what is measured of the scene.
var Quantities = slices.Concat(Features,
	[]string{"distance", "ttc", "ego_speed", "headway", "miss", "acceleration", "jolt", "locked"})

// carQuantities are those that need no agent.
var carQuantities = []string{"ego_speed", "acceleration", "jolt", "locked"}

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

// quantities returns the Quantities of a frame and one of its objects, which is nil for our own car.
// One that is unknown is NaN, which satisfies no comparison.
func (m *Motion) quantities(o *event.Object, box [4]float64, frame *event.Event) []float64 {
	egoSpeed, acceleration, jolt, locked := math.NaN(), math.NaN(), math.NaN(), 0.0
	if ego := frame.Ego; ego != nil {
		egoSpeed, jolt = known(ego.Speed), known(ego.Jolt)
		if frame.Position != nil {
			acceleration = ego.Acceleration
		}
	}
	if frame.Position != nil {
		egoSpeed = frame.Position.Speed
	}
	if frame.Locked {
		locked = 1
	}
	o = cmp.Or(o, &event.Object{})
	distance := known(o.Distance)
	return append(m.Observe(box, frame.Offset),
		distance, known(o.TTC), egoSpeed, distance/known(egoSpeed), known(o.Miss), acceleration, jolt, locked)
}

func known(measure float64) float64 {
	if measure > 0 {
		return measure
	}
	return math.NaN()
}
