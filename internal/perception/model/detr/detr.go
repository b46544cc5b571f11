// Package detr is the open detector: DETR with a ResNet-50 backbone, trained on COCO, with its classes
// mapped to ROAD's agents. See Carion et al., "End-to-End Object Detection with Transformers", ECCV 2020.
package detr

import (
	"context"
	_ "embed"
	"errors"
	"fmt"

	"roadstream/internal/clip/wire"
	"roadstream/internal/media/picture"
	"roadstream/internal/perception/model/checkpoint"
	"roadstream/internal/perception/model/hub"
	"roadstream/internal/perception/nn/inference"
	"roadstream/internal/perception/nn/layer"
	"roadstream/internal/perception/nn/onnx"
)

var published = hub.File{
	Repo:     "facebook/detr-resnet-50",
	Revision: "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
	Name:     "model.safetensors",
	SHA256:   "830f5e2eeaada8c8c8281779dcc8ab12833972eb8514ed0a35be6c1d4420ad81",
	Size:     166_587_896,
}

// Detector finds road agents in single frames: it writes a graph, and then reads that graph's outputs.
type Detector struct {
	weights checkpoint.Weights // until Graph uses them up
}

// Load reads the weights, downloading them the first time.
func Load(ctx context.Context, options hub.Options) (*Detector, error) {
	path, err := hub.Fetch(ctx, published, options)
	if err != nil {
		return nil, fmt.Errorf("open detector: %w", err)
	}
	weights, err := checkpoint.Load(path)
	if err != nil {
		return nil, fmt.Errorf("open detector: %w", err)
	}
	return &Detector{weights}, nil
}

// Graph writes the network as an ONNX model. It can be called only once.
func (d *Detector) Graph(options layer.Options) (onnx.Model, error) {
	weights := d.weights
	if weights == nil {
		return onnx.Model{}, errors.New("the network's graph has been written already")
	}
	d.weights = nil
	return build(weights, options)
}

// Detect returns the detections of frames[:answers], and does not look at the rest.
func (d *Detector) Detect(graph inference.Runner, frames []picture.RGB, answers int) ([]wire.Detections, error) {
	if answers < 0 || answers > len(frames) {
		return nil, fmt.Errorf("a clip of %d frames cannot answer for %d", len(frames), answers)
	}
	sightings := make([]wire.Detections, answers)
	for i, frame := range frames[:answers] {
		logits, boxes, err := run(graph, frame)
		if err != nil {
			return nil, fmt.Errorf("frame %d of the clip: %w", i+1, err)
		}
		sightings[i] = toDetections(logits, boxes, float32(frame.Width)/float32(frame.Height))
	}
	return sightings, nil
}

func run(graph inference.Runner, frame picture.RGB) (logits, boxes []float32, err error) {
	if frame.Width <= 0 || frame.Height <= 0 || len(frame.Pix) != 3*frame.Width*frame.Height {
		return nil, nil, fmt.Errorf("%d bytes are not a %d×%d picture", len(frame.Pix), frame.Width, frame.Height)
	}
	rows, columns := tokensAcross(frame.Height), tokensAcross(frame.Width)
	outputs, err := graph.Run(
		inference.Tensor{Shape: []int{1, frame.Height, frame.Width, 3}, Data: frame.Pix},
		inference.Tensor{Shape: []int{rows * columns, channels}, Data: positions(rows, columns)},
	)
	if err != nil {
		return nil, nil, err
	}
	return outputs[0].Floats(), outputs[1].Floats(), nil
}

//go:embed calibration.json
var calibration []byte

// Calibration is the one that ships, which `make calibration` writes.
func (d *Detector) Calibration() []byte { return calibration }

// longestSide is the most that DETR saw in training. Attention's memory grows with the square of a frame's area.
const longestSide = 1333

// Size is the size at which it should be given a frame: divided by the least whole number that makes it fit.
func (d *Detector) Size(width, height int) (int, int) {
	divisor := (max(width, height) + longestSide - 1) / longestSide
	return (width + divisor - 1) / divisor, (height + divisor - 1) / divisor
}

// Name is the model's name on the hub.
func (d *Detector) Name() string { return published.Repo }

// Digest is the SHA-256 of the weights file, in hex.
func (d *Detector) Digest() string { return published.SHA256 }

// Reads is how many frames it needs to report on so many: the same, since it takes each frame alone.
func (d *Detector) Reads(answers int) int { return answers }

// Labels lists the ROAD labels that the detector scores, in model order. It leaves the others NaN.
func (d *Detector) Labels() []int { return coco.Labels() }
