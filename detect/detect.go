// Package detect answers a clip of images with scored boxes, by 3D-RetinaNet or by the open detector.
//
// It is a stage of the roadstream program, not a library: its API follows internal types.
package detect

import (
	"fmt"
	"io"

	"roadstream/internal/wire"
)

// Options choose the network and where it runs.
type Options struct {
	Model    string    // a 3D-RetinaNet checkpoint; empty is the open detector
	Folder   string    // holds the open detector's weights, in place of the download
	Device   string    // auto, cpu, cuda or tensorrt
	Threads  int       // on the CPU; 0 is all cores
	Progress io.Writer // where a download reports
}

// Detector is a loaded network.
type Detector struct {
	signature wire.Detector
	device    string
	look      func(images [][]byte, answers int) ([]wire.Sighting, error)
	close     func()
}

// Name says which network it is.
func (d *Detector) Name() string { return d.signature.Name }

// Device says where the network runs.
func (d *Detector) Device() string { return d.device }

// Identity is equal for detectors whose answers may be mixed in one run.
func (d *Detector) Identity() string {
	return fmt.Sprintf("%s (weights %.12s)", d.signature.Name, d.signature.Digest)
}

// Sign notes on a clip which network answered it.
func (d *Detector) Sign(clip *wire.Clip) { clip.Detector = d.signature }

// Answer fills in what is seen in each frame that the clip answers for.
func (d *Detector) Answer(clip *wire.Clip) error {
	if len(clip.Images) < len(clip.Frames) {
		return fmt.Errorf("the clip has %d images for %d frames", len(clip.Images), len(clip.Frames))
	}
	sightings, err := d.look(clip.Images, len(clip.Frames))
	for i, sighting := range sightings {
		clip.Frames[i].Seen = sighting
	}
	return err
}

// Close frees the network.
func (d *Detector) Close() { d.close() }
