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
	Aspect  float64 // the source's width over its height, before any resizing; 0 if unknown
}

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
	Mounts  map[string]Mount // by source, where it is not the default's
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
	}
	return camera
}
