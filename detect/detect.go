// Package detect turns a clip of images into scored boxes. To add a detector, write a package under
// internal/perception/model that implements network, and give it a row in the table in models.go.
//
// It is a stage of the roadstream program, not a library: its API follows internal types.
package detect

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"

	"roadstream/internal/clip/wire"
	"roadstream/internal/formats/road"
	"roadstream/internal/media/picture"
	"roadstream/internal/perception/nn/layer"
	"roadstream/rules"
)

// Options choose the network and where it runs.
type Options struct {
	Model       string    // an ONNX detector, a 3D-RetinaNet checkpoint, or a track head for the open detector; empty is the open detector
	Classes     string    // an ONNX detector's class names: a file, or a list with commas
	Fusion      string    // how a SlowFast checkpoint joins its paths: repeat, pool, or empty for its family's usual way
	Folder      string    // holds the open detector's weights, in place of the download
	RoadFolder  string    // holds the road model's backbone, in place of the download
	Device      string    // auto, cpu, cuda, tensorrt or vulkan
	GPU         int       // which one
	GPUMemory   int64     // the most bytes that CUDA may take for each network; 0 is no limit
	InFlight    int       // clips to process at once; 0 is 3 on a GPU, and 1 or 2 on the CPU
	Replay      bool      // no camera waits for an answer, so each core may take a clip of its own
	Threads     int       // on the CPU; 0 is all cores
	DetectEvery int       // frames from one key frame to the next; 0 is once a clip. 3D-RetinaNet detects in all of them
	Progress    io.Writer // where a download reports

	Precision   string       // fp32 when empty, fp16, int8, or auto for the quickest that ships ready
	Calibration *Calibration // for int8

	survey      *layer.Survey // notes each layer's range, for a calibration
	networkOnly bool          // precision is about the network, so it is calibrated and compared without a track head
}

// detector takes a clip's pictures, and fills in the scored boxes of its frames. A network is one,
// and so is whatever wraps another to add labels.
type detector interface {
	describe(wire.Camera) description
	// reads is how many pictures it needs to report on so many frames.
	reads(frames int) int
	detect(clip *wire.Clip, pictures []picture.RGB) error
}

type description struct {
	name      string
	digest    string   // equal for detectors whose results may be mixed
	labels    []int    // those that it scores, in model order
	ego       []string // the vehicle's own actions that it scores
	distances bool     // it measures distance and time to contact
}

// with describes a detector that wraps this one.
func (d description) with(suffix, digest string, labels []int) description {
	labels = slices.Concat(d.labels, labels)
	slices.Sort(labels)
	d.name, d.labels = d.name+suffix, slices.Compact(labels)
	d.digest = fmt.Sprintf("%x", sha256.Sum256([]byte(d.digest+digest)))
	return d
}

// Detector is a loaded network. It is safe for concurrent use, and each clip in flight takes its own memory.
type Detector struct {
	Settings map[string]string // the flags that chose it, for each run's setup

	detector  detector
	backbone  string
	device    string
	precision string
	inFlight  int
	loaded    []closer
}

type closer interface{ Close() }

// Name says which network it is.
func (d *Detector) Name() string { return d.detector.describe(wire.Camera{}).name }

// Backbone is that of a 3D-RetinaNet, such as I3D, and empty for any other network.
func (d *Detector) Backbone() string { return d.backbone }

// Device says where the network runs.
func (d *Detector) Device() string { return d.device }

// Precision is fp32, fp16 or int8.
func (d *Detector) Precision() string { return d.precision }

// InFlight is how many clips it should be given at once.
func (d *Detector) InFlight() int { return d.inFlight }

// Identity is equal for detectors whose results may be mixed in one run.
func (d *Detector) Identity() string {
	return fmt.Sprintf("%s (weights %.12s)", d.Name(), d.detector.describe(wire.Camera{}).digest)
}

// Stamp notes on a clip which detector processed it.
func (d *Detector) Stamp(clip *wire.Clip) {
	clip.AddSettings(d.Settings)
	described := d.detector.describe(clip.Camera).seenFrom(clip.Camera)
	clip.Detector = wire.Detector{Name: described.name, Digest: described.digest,
		Ego: described.ego, Distances: described.distances}
	for _, label := range described.labels {
		clip.Detector.Labels = append(clip.Detector.Labels, rules.Name(label))
	}
}

// Process fills in the detections of each of the clip's frames.
func (d *Detector) Process(clip *wire.Clip) error {
	if clip.Behind > 0 && len(clip.Frames) > 0 {
		return d.processFromStart(clip)
	}
	if len(clip.Images) < len(clip.Frames) {
		return fmt.Errorf("the clip has %d images for %d frames", len(clip.Images), len(clip.Frames))
	}
	if len(clip.Frames) == 0 {
		return nil
	}
	pictures, err := decodeAll(clip.Images[:min(len(clip.Images), d.detector.reads(len(clip.Frames)))], clip.Camera.Bars)
	if err != nil {
		return err
	}
	if err := d.detector.detect(clip, pictures); err != nil {
		return err
	}
	unscore(clip)
	markObscured(clip, pictures)
	return nil
}

// processFromStart detects in the images behind the frames too, since detectors count from a clip's first.
func (d *Detector) processFromStart(clip *wire.Clip) error {
	whole := *clip
	whole.Behind, whole.Frames = 0, append(make([]wire.Frame, clip.Behind), clip.Frames...)
	for i := range clip.Behind {
		whole.Frames[i].At.Offset = clip.Frames[0].At.Offset - float64(clip.Behind-i)/road.FPS
	}
	err := d.Process(&whole)
	copy(clip.Frames, whole.Frames[clip.Behind:])
	return err
}

func (d *Detector) processAll(ctx context.Context, clips []*wire.Clip) (all []wire.Detections, err error) {
	for _, clip := range clips {
		if err := cmp.Or(d.Process(clip), context.Cause(ctx)); err != nil {
			return nil, err
		}
		for _, frame := range clip.Frames {
			all = append(all, frame.Seen)
		}
	}
	return all, nil
}

// Close frees the network.
func (d *Detector) Close() {
	for _, model := range d.loaded {
		model.Close()
	}
}
