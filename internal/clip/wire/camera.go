package wire

import (
	"cmp"
	"slices"
)

// Camera is what the user has said of a source's camera. The zero value is an ordinary dashcam.
type Camera struct {
	Mount   Mount
	FOV     float64 // horizontal, in degrees; 0 if it is to be found
	Traffic Side    // that traffic keeps to; 0 if it is to be found
	// UpsideDown says that ingest has turned the images, since the camera is mounted so.
	UpsideDown bool `msgpack:",omitempty"`
	Framing
}

// Framing is where the picture is in a source's frames, which only the decoder knows.
type Framing struct {
	Aspect float64 // the picture's width over its height, before any resizing; 0 if unknown
	Bars   Bars    `msgpack:",omitempty"`
}

// Bars are the shares of a frame that a black bar takes at each side, and at both the top and the bottom.
// Images have the bars. Boxes are in shares of the picture inside them, until tube publishes them.
type Bars struct{ Side, Top float64 }

// InFrame takes a box from shares of the picture to shares of the whole frame.
func InFrame[T float32 | float64](box [4]T, bars Bars) [4]T {
	for i, bar := range [4]T{T(bars.Side), T(bars.Top), T(bars.Side), T(bars.Top)} {
		box[i] = bar + box[i]*(1-2*bar)
	}
	return box
}

func (b Bars) plausible() bool { return b.Side >= 0 && b.Side < 0.5 && b.Top >= 0 && b.Top < 0.5 }

// Side is a side of the road. As a number, it is the sign of a place on that side.
type Side int

// The sides.
const (
	Left  Side = -1
	Right Side = 1
)

// Mount says how a camera is placed.
type Mount string

// The ways to place a camera.
const (
	Forward Mount = ""      // on a vehicle, looking ahead
	Fixed   Mount = "fixed" // on a wall or a pole
	Other   Mount = "other" // on a vehicle, looking back or to the side
)

// Cameras is what the user has said of all the sources.
type Cameras struct {
	Default Camera
	Mounts  map[string]Mount   // by source, where it is not the default's
	FOVs    map[string]float64 // likewise
	// UpsideDown names the sources that are mounted so, where the default is not.
	UpsideDown []string
}

// Of returns the camera of a source, given how its footage says that it is mounted, and its names,
// the most exact first. A nil Cameras has nothing to add.
func (c *Cameras) Of(seen Mount, names ...string) Camera {
	if c == nil {
		return Camera{Mount: seen}
	}
	camera := c.Default
	camera.Mount = cmp.Or(camera.Mount, seen)
	for _, name := range slices.Backward(names) {
		if mount, named := c.Mounts[name]; named {
			camera.Mount = mount
		}
		camera.FOV = cmp.Or(c.FOVs[name], camera.FOV)
		camera.UpsideDown = camera.UpsideDown || slices.Contains(c.UpsideDown, name)
	}
	return camera
}
