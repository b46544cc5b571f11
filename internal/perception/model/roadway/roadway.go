// Package roadway finds the roadway in a picture, with a small head on the frozen features of DINOv2
// (Oquab et al., "DINOv2: Learning Robust Visual Features without Supervision", 2023).
package roadway

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"math"

	"roadstream/internal/media/cvimage"
	"roadstream/internal/media/picture"
	"roadstream/internal/perception/model/checkpoint"
	"roadstream/internal/perception/model/hub"
	"roadstream/internal/perception/nn/inference"
)

var published = hub.File{
	Repo:     "facebook/dinov2-small",
	Revision: "ed25f3a31f01632728cabb09d1542f84ab7b0056",
	Name:     "model.safetensors",
	SHA256:   "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
	Size:     88_249_960,
}

//go:embed head.safetensors
var shipped []byte

// ErrNoBackbone is wrapped by the error for weights that are neither at hand nor on the hub.
var ErrNoBackbone = errors.New("the road model is missing")

const (
	// Sky is the share of a picture, from the top, that is not looked at.
	Sky = 0.35
	// patches is about how many the rest is divided into, whatever its shape. It sets the cost.
	patches = 300
)

// Model is a loaded network. It is safe for concurrent use.
type Model struct {
	session *inference.Session
	digest  string
}

// Open loads the model with the head that ships, downloading the backbone the first time.
func Open(ctx context.Context, source hub.Options, device inference.Options) (*Model, error) {
	head, err := checkpoint.Decode(shipped)
	if err != nil {
		return nil, err
	}
	return OpenWith(ctx, source, device, head)
}

// Fetch returns the path of the backbone's weights, and downloads them the first time.
func Fetch(ctx context.Context, source hub.Options) (string, error) {
	return hub.Fetch(ctx, published, source)
}

// OpenWith is Open for training. Without a head, the model is good only for Run, which then gives the features.
func OpenWith(ctx context.Context, source hub.Options, device inference.Options,
	head checkpoint.Weights) (*Model, error) {
	path, err := Fetch(ctx, source)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoBackbone, err)
	}
	backbone, err := checkpoint.Load(path)
	if err != nil {
		return nil, fmt.Errorf("road model: %w", err)
	}
	session, err := inference.Open(build(backbone, head, device.Device == inference.CPU), device)
	if err != nil {
		return nil, fmt.Errorf("road model: %w", err)
	}
	return &Model{session, published.SHA256 + head.Digest()}, nil
}

// Digest is equal for models with the same weights.
func (m *Model) Digest() string { return m.digest }

// Close frees the network.
func (m *Model) Close() { m.session.Close() }

// Find looks at a whole picture of any shape.
func (m *Model) Find(whole picture.RGB) (*Mask, error) {
	top := int(Sky * float64(whole.Height))
	ground := picture.RGB{Width: whole.Width, Height: whole.Height - top, Pix: whole.Pix[3*top*whole.Width:]}
	rows, columns := Grid(float64(ground.Width) / float64(ground.Height))
	cells, err := m.Run(ground, rows, columns)
	if err != nil {
		return nil, err
	}
	sky := float64(top) / float64(whole.Height)
	return &Mask{rows: rows * Cells, columns: columns * Cells, top: sky, cells: cells}, nil
}

// Grid divides an area whose width is aspect times its height into patches that are nearly square.
func Grid(aspect float64) (rows, columns int) {
	rows = min(max(int(math.Round(math.Sqrt(patches/aspect))), 1), patches)
	return rows, patches / rows
}

// Run scales all of a picture to a grid of patches, and returns the network's output row by row.
func (m *Model) Run(p picture.RGB, rows, columns int) ([]float32, error) {
	p = cvimage.Resize(p, columns*patchSide, rows*patchSide)
	outputs, err := m.session.Run(inference.Tensor{Shape: []int{1, p.Height, p.Width, 3}, Data: p.Pix})
	if err != nil {
		return nil, fmt.Errorf("road model: %w", err)
	}
	return outputs[0].Floats(), nil
}
