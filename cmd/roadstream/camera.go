package main

import (
	"os"
	"strconv"
	"strings"

	"roadstream/internal/clip/wire"
	"roadstream/internal/media/tlsguard"
	"roadstream/internal/support/usage"
)

type cameraFlags struct {
	FOV        []string `setting:"fov" name:"fov" sep:"none" placeholder:"[NAME=]DEGREES" help:"The horizontal field of view of every camera, or of one, which distances depend on; may be repeated. By default, it is found from the footage."`
	Traffic    string   `setting:"traffic" default:"auto" enum:"auto,right,left" help:"The side of the road that traffic keeps to: right or left. By default, it is found from the footage."`
	Camera     []string `setting:"camera" sep:"none" placeholder:"[NAME=]KIND" help:"forward, fixed, or other for one that looks back or aside; may be repeated. Only a forward camera gets lanes and directions. NAME=upside-down turns one camera's picture."`
	UpsideDown bool     `setting:"upside-down" help:"Turn the picture of every camera, as it is mounted upside down."`
	CameraCert []string `name:"camera-cert" sep:"none" placeholder:"[NAME=]FILE" help:"Verify every rtsps and https source, or one, by this PEM file in place of the system's authorities: the camera's own certificate, or its authority's. May be repeated."`
}

var sides = map[string]wire.Side{"left": wire.Left, "right": wire.Right}

var mounts = map[string]wire.Mount{"forward": wire.Forward, "fixed": wire.Fixed, "other": wire.Other}

// upsideDown goes with any of the mounts.
const upsideDown = "upside-down"

func (f cameraFlags) cameras() (*wire.Cameras, error) {
	cameras := &wire.Cameras{Default: wire.Camera{Traffic: sides[f.Traffic], UpsideDown: f.UpsideDown}}
	cameras.Mounts, cameras.FOVs = map[string]wire.Mount{}, map[string]float64{}
	for _, given := range f.FOV {
		equals := strings.LastIndex(given, "=")
		degrees, err := strconv.ParseFloat(given[equals+1:], 64)
		switch {
		case err != nil || !(degrees >= 10 && degrees <= 170):
			return nil, usage.Errorf("--fov must be 10 to 170 degrees, not %s", given)
		case equals < 0:
			cameras.Default.FOV = degrees
		default:
			cameras.FOVs[given[:equals]] = degrees
		}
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

// certificates returns the files by camera, with that for all the others under "".
func (f cameraFlags) certificates() (map[string]string, error) {
	files := map[string]string{}
	for _, given := range f.CameraCert {
		name, path, named := strings.Cut(given, "=")
		if _, err := os.Stat(given); !named || err == nil {
			name, path = "", given
		}
		if _, err := tlsguard.ReadCertificates(path); err != nil {
			return nil, usage.Errorf("--camera-cert: %w", err)
		}
		files[name] = path
	}
	return files, nil
}
