//go:build cgo

package retinanet

import (
	"fmt"
	"runtime/debug"
	"slices"

	"roadstream/internal/checkpoint"
	"roadstream/internal/inference"
	"roadstream/internal/picture"
	"roadstream/internal/wire"
)

// Network is a loaded checkpoint. It is safe for concurrent use, but each clip in flight needs its own memory.
type Network struct {
	architecture architecture
	digest       string
	session      *inference.Session
}

// Open loads a PyTorch or safetensors checkpoint.
func Open(path string, opts inference.Options) (*Network, error) {
	device, err := inference.Check(opts)
	if err != nil {
		return nil, err
	}
	opts.Device = device
	// Loading leaves several copies of the weights, and detection allocates too little to prompt their release.
	defer debug.FreeOSMemory()
	weights, err := checkpoint.Load(path)
	if err != nil {
		return nil, err
	}
	network, err := fromWeights(weights, opts)
	if err != nil {
		return nil, fmt.Errorf("checkpoint %s: %w", path, err)
	}
	return network, nil
}

func fromWeights(weights checkpoint.Weights, opts inference.Options) (*Network, error) {
	a, err := identify(weights)
	if err != nil {
		return nil, err
	}
	digest := weights.Digest()
	model, err := writeGraph(weights, a)
	if err != nil {
		return nil, err
	}
	session, err := inference.Open(model, opts)
	if err != nil {
		return nil, err
	}
	return &Network{a, digest, session}, nil
}

// Name describes the network, as in "3D-RetinaNet I3D-50 (ROAD)".
func (n *Network) Name() string { return n.architecture.String() }

// Digest is a hash of the checkpoint's tensors, in hex.
func (n *Network) Digest() string { return n.digest }

// Device is where the network runs.
func (n *Network) Device() inference.Device { return n.session.Device() }

// Close frees the network. It may be called again.
func (n *Network) Close() { n.session.Close() }

// Detect takes a clip of one to eight frames of one size, and returns what is
// seen in the first answers of them, best first. It does not resize.
func (n *Network) Detect(frames []picture.RGB, answers int) ([]wire.Sighting, error) {
	if answers < 0 || answers > len(frames) {
		return nil, fmt.Errorf("a clip of %d frames cannot answer for %d", len(frames), answers)
	}
	out, err := n.run(frames)
	if err != nil {
		return nil, err
	}
	sightings := make([]wire.Sighting, answers)
	size := [2]float32{float32(frames[0].Width), float32(frames[0].Height)}
	for i, agentness := range out[outAgentness].Floats() {
		frame := int(out[outKept].Ints()[2*i])
		if frame >= answers {
			continue
		}
		box := wire.Box{Agentness: agentness, Scores: rowOf(out[outLabels], i)}
		for corner, pixels := range rowOf(out[outBoxes], i) {
			box.Corners[corner] = min(max(pixels/size[corner%2], 0), 1)
		}
		sightings[frame].Boxes = append(sightings[frame].Boxes, box)
	}
	if n.architecture.family.ego {
		for frame := range sightings {
			sightings[frame].Ego = rowOf(out[outEgo], frame)
		}
	}
	return sightings, nil
}

// run returns the graph's outputs. A short clip repeats its last frame.
func (n *Network) run(frames []picture.RGB) ([]inference.Tensor, error) {
	if len(frames) == 0 || len(frames) > clipFrames {
		return nil, fmt.Errorf("a clip has 1 to %d frames, not %d", clipFrames, len(frames))
	}
	w, h := frames[0].Width, frames[0].Height
	for _, f := range frames {
		if f.Width != w || f.Height != h {
			return nil, fmt.Errorf("a clip mixes frames of %d×%d and %d×%d", w, h, f.Width, f.Height)
		}
		if w <= 0 || h <= 0 || len(f.Pix) != 3*w*h {
			return nil, fmt.Errorf("%d bytes are not an RGB frame of %d×%d", len(f.Pix), w, h)
		}
	}
	pixels := make([]byte, 0, clipFrames*3*w*h)
	for i := range clipFrames {
		pixels = append(pixels, frames[min(i, len(frames)-1)].Pix...)
	}
	out, err := n.session.Run(inference.Tensor{Shape: []int{clipFrames, h, w, 3}, Data: pixels})
	if err != nil {
		return nil, fmt.Errorf("running %s on frames of %d×%d: %w", n.Name(), w, h, err)
	}
	return out, nil
}

func rowOf(matrix inference.Tensor, i int) []float32 {
	columns := matrix.Shape[1]
	return slices.Clip(matrix.Floats()[i*columns : (i+1)*columns])
}
