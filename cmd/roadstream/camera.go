package main

import (
	"strings"

	"roadstream/internal/clip/wire"
	"roadstream/internal/support/usage"
)

type cameraFlags struct {
	FOV        *float64 `setting:"fov" name:"fov" placeholder:"DEGREES" help:"The camera's horizontal field of view, which distances depend on. By default, it is found from the footage."`
	Traffic    string   `setting:"traffic" default:"auto" enum:"auto,right,left" help:"The side of the road that traffic keeps to: right or left. By default, it is found from the footage."`
	Camera     []string `setting:"camera" sep:"none" placeholder:"[NAME=]KIND" help:"forward, fixed, or other for one that looks back or aside; may be repeated. Only a forward camera gets lanes and directions. NAME=upside-down turns one camera's picture."`
	UpsideDown bool     `setting:"upside-down" help:"Turn the picture of every camera, as it is mounted upside down."`
}

var sides = map[string]wire.Side{"left": wire.Left, "right": wire.Right}

var mounts = map[string]wire.Mount{"forward": wire.Forward, "fixed": wire.Fixed, "other": wire.Other}

// upsideDown goes with any of the mounts.
const upsideDown = "upside-down"

func (f cameraFlags) cameras() (*wire.Cameras, error) {
	cameras := &wire.Cameras{Default: wire.Camera{Traffic: sides[f.Traffic], UpsideDown: f.UpsideDown}}
	cameras.Mounts = map[string]wire.Mount{}
	if f.FOV != nil {
		if !(*f.FOV >= 10 && *f.FOV <= 170) {
			return nil, usage.Errorf("--fov must be 10 to 170 degrees, not %g", *f.FOV)
		}
		cameras.Default.FOV = *f.FOV
	}
	for _, given := range f.Camera {
		equals := strings.LastIndex(given, "=")
		mount, known := mounts[given[equals+1:]]
		switch {
		case given == upsideDown:
			cameras.Default.UpsideDown = true
		case given[equals+1:] == upsideDown:
			cameras.UpsideDown = append(cameras.UpsideDown, given[:equals])
		case !known:
			return nil, usage.Errorf("--camera %s: choose forward, fixed or other, or upside-down", given)
		case equals < 0:
			cameras.Default.Mount = mount
		default:
			cameras.Mounts[given[:equals]] = mount
		}
	}
	return cameras, nil
}
