package wire

import "math"

// Detect measures each clip alone, and tube estimates from those measurements over time.
//
// Directions are in metres right or down for each metre ahead, through the lens that the Camera gives, or else
// the default one. Distances and speeds rest on that lens too.

// Measure is a measurement and its standard deviation, which is 0 if nothing was measured.
type Measure struct {
	_msgpack     struct{} `msgpack:",as_array"` //nolint:unused // msgpack reads the tag
	Value, Error float32
}

// Measured makes a Measure, or an empty one of numbers that are not finite.
func Measured(value, deviation float64) Measure {
	if m := (Measure{Value: float32(value), Error: float32(deviation)}); m.plausible() {
		return m
	}
	return Measure{}
}

// Known reports whether anything was measured.
func (m Measure) Known() bool { return m.Error > 0 }

// View is what a frame shows of the camera and of the car.
type View struct {
	// Share is how much the measurements count. The frames of a clip have the same ones, and share them.
	Share         float32
	Width, Height float32 // the picture's
	// Followed is false if the background had too little to follow, and so gave nothing below but Ground.
	Followed         bool
	Heading, Horizon Measure // the direction in which the car drives
	Speed            Measure // metres a second
	Advance          Measure // camera heights a second, by the road's surface alone
	YawRate          float32 // radians a second, rightwards
	Parallax         float32 // radians a second by which the background spreads
	Pitch            Measure // radians a second upwards, from this picture to the next
	Ground           float32 // the lowest direction in which road is seen; 0 if unknown
}

// Sighting is what a frame shows of one agent.
type Sighting struct {
	_msgpack struct{} `msgpack:",as_array"` //nolint:unused // msgpack reads the tag
	// Box is the directions of its left, top, right and bottom, which may have been carried out of the picture.
	Box [4]float32
	// Share is how much the Box counts. The frames that one detection is carried to share it.
	Share float32
	// CutHeight and CutWidth say that the picture's edge may have hidden a part of it when it was detected.
	CutHeight, CutWidth bool
	// Growth is its size's rate of change, over that size: the inverse of the time to contact.
	Growth Measure
	// Sweep is how fast its direction moves rightwards, net of the car's turning.
	Sweep  Measure
	OnRoad float32 // the probability that it stands on the roadway
	// Left and Right are the painted lines that bound our lane, level with its foot, in its own heights to its right.
	Left, Right Measure
}

func (m Measure) plausible() bool { return finite(m.Value, m.Error) && m.Error >= 0 }

func (v *View) plausible() bool {
	return v == nil || v.Share > 0 && v.Share <= 1 && v.Width > 0 && v.Height > 0 &&
		finite(v.Width, v.Height, v.YawRate, v.Parallax, v.Ground) &&
		v.Heading.plausible() && v.Horizon.plausible() && v.Speed.plausible() && v.Advance.plausible() && v.Pitch.plausible()
}

func (s *Sighting) plausible() bool {
	return s == nil || finite(s.Box[:]...) && s.Box[2] > s.Box[0] && s.Box[3] > s.Box[1] && s.OnRoad >= 0 && s.OnRoad <= 1 &&
		s.Share > 0 && s.Share <= 1 &&
		s.Growth.plausible() && s.Sweep.plausible() && s.Left.plausible() && s.Right.plausible()
}

func finite(numbers ...float32) bool { return within(numbers, -math.MaxFloat32, math.MaxFloat32) }
