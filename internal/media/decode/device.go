//go:build cgo

package decode

import (
	"errors"
	"os"

	"gocv.io/x/gocv"
)

// A device is a V4L2 camera, in the format and size that OpenCV asks for.
type device struct {
	capture *gocv.VideoCapture
	frame   gocv.Mat
	clock   captureClock
}

func openDevice(path string) (source, error) {
	// OpenCV does not say whether a device is missing or forbidden.
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, withoutPath(err)
	}
	file.Close()
	capture, err := gocv.VideoCaptureFileWithAPI(path, gocv.VideoCaptureV4L2)
	if err != nil {
		return nil, errors.New("it is in use, or is not a V4L2 device that captures video")
	}
	return &device{capture: capture, frame: gocv.NewMat(), clock: newCaptureClock()}, nil
}

func (d *device) describe() (Info, orientation) {
	info := Info{FPS: d.capture.Get(gocv.VideoCaptureFPS), Endless: true}
	if !(info.FPS > 0) {
		info.FPS = assumedFPS
	}
	return info, orientation{}
}

func (d *device) step() (Frame, error) {
	if !d.capture.Read(&d.frame) || d.frame.Empty() {
		return Frame{}, errors.New("the device stopped giving frames")
	}
	pts := d.capture.Get(gocv.VideoCapturePosMsec) / 1000 // the driver's
	return d.clock.frame(d.clock.captured(pts, d.clock.now())), nil
}

func (d *device) fetch(int, int) func() (gocv.Mat, error) {
	m := d.frame.Clone()
	return func() (gocv.Mat, error) { return m, nil }
}
