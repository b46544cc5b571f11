package main

import (
	"strings"

	"roadstream/internal/clip/wire"
	"roadstream/internal/support/usage"
)

type cameraFlags struct {
	FOV     *float64 `name:"fov" placeholder:"90" help:"The camera's horizontal field of view in degrees, which distances depend on."`
	Traffic string   `default:"right" enum:"right,left" help:"The side of the road that traffic keeps to: right or left."`
	Camera  []string `sep:"none" placeholder:"[NAME=]KIND" help:"forward, fixed, or other for one that looks back or aside; may be repeated. Only a forward camera gets lanes and directions."`
}

var mounts = map[string]wire.Mount{"forward": wire.Forward, "fixed": wire.Fixed, "other": wire.Other}

func (f cameraFlags) cameras() (*wire.Cameras, error) {
	cameras := &wire.Cameras{Default: wire.Camera{LeftTraffic: f.Traffic == "left"}, Mounts: map[string]wire.Mount{}}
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
		case !known:
			return nil, usage.Errorf("--camera %s: choose forward, fixed or other", given)
		case equals < 0:
			cameras.Default.Mount = mount
		default:
			cameras.Mounts[given[:equals]] = mount
		}
	}
	return cameras, nil
}
