//go:build cgo

// Package detr is the open detector: DETR with a ResNet-50 backbone, trained on COCO, with its classes
// mapped to ROAD's agents. See Carion et al., "End-to-End Object Detection with Transformers", ECCV 2020.
package detr

import (
	"context"
	"fmt"
	"io"

	"roadstream/internal/checkpoint"
	"roadstream/internal/hub"
	"roadstream/internal/inference"
	"roadstream/internal/picture"
	"roadstream/internal/wire"
)

var published = hub.File{
	Repo:     "facebook/detr-resnet-50",
	Revision: "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
	Name:     "model.safetensors",
	SHA256:   "830f5e2eeaada8c8c8281779dcc8ab12833972eb8514ed0a35be6c1d4420ad81",
	Size:     166_587_896,
}

// Options says where the weights come from and where they run.
type Options struct {
	Folder   string    // holds model.safetensors, in place of the download
	Progress io.Writer // where a download reports; nil is silent
	inference.Options
}

// Detector finds road agents in single frames. It is safe for concurrent use.
type Detector struct {
	session *inference.Session
}

// Open loads the detector, downloading its weights the first time.
func Open(ctx context.Context, options Options) (*Detector, error) {
	// A missing runtime or device should not cost a download.
	if _, err := inference.Check(options.Options); err != nil {
		return nil, err
	}
	path, err := hub.Fetch(ctx, published, hub.Options{Folder: options.Folder, Progress: options.Progress})
	if err != nil {
		return nil, fmt.Errorf("open detector: %w", err)
	}
	weights, err := checkpoint.Load(path)
	if err != nil {
		return nil, fmt.Errorf("open detector: %w", err)
	}
	session, err := inference.Open(build(weights), options.Options)
	if err != nil {
		return nil, fmt.Errorf("open detector: %w", err)
	}
	return &Detector{session}, nil
}

// Detect returns a sighting for each of the first answers frames, and does not look at the rest.
func (d *Detector) Detect(frames []picture.RGB, answers int) ([]wire.Sighting, error) {
	if answers < 0 || answers > len(frames) {
		return nil, fmt.Errorf("a clip of %d frames cannot answer for %d", len(frames), answers)
	}
	sightings := make([]wire.Sighting, answers)
	for i, frame := range frames[:answers] {
		logits, boxes, err := d.run(frame)
		if err != nil {
			return nil, fmt.Errorf("frame %d of the clip: %w", i+1, err)
		}
		sightings[i] = sighting(logits, boxes, float32(frame.Width)/float32(frame.Height))
	}
	return sightings, nil
}

func (d *Detector) run(frame picture.RGB) (logits, boxes []float32, err error) {
	if frame.Width <= 0 || frame.Height <= 0 || len(frame.Pix) != 3*frame.Width*frame.Height {
		return nil, nil, fmt.Errorf("%d bytes are not a %d×%d picture", len(frame.Pix), frame.Width, frame.Height)
	}
	frame = shrunk(frame)
	rows, columns := tokensAcross(frame.Height), tokensAcross(frame.Width)
	outputs, err := d.session.Run(
		inference.Tensor{Shape: []int{1, frame.Height, frame.Width, 3}, Data: frame.Pix},
		inference.Tensor{Shape: []int{rows * columns, channels}, Data: positions(rows, columns)},
	)
	if err != nil {
		return nil, nil, err
	}
	return outputs[0].Floats(), outputs[1].Floats(), nil
}

// Name is the model's name on the hub.
func (d *Detector) Name() string { return published.Repo }

// Digest is the SHA-256 of the weights file, in hex.
func (d *Detector) Digest() string { return published.SHA256 }

// Device is where the detector runs.
func (d *Detector) Device() inference.Device { return d.session.Device() }

// Labels lists the ROAD labels that the detector scores, in model order. It leaves the others NaN.
func (d *Detector) Labels() []int { return scoredLabels() }

// Close frees the network.
func (d *Detector) Close() { d.session.Close() }
