package retinanet

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"roadstream/internal/clip/wire"
	"roadstream/internal/logic/labelset"
	"roadstream/internal/media/picture"
	"roadstream/internal/perception/model/checkpoint"
	"roadstream/internal/perception/nn/inference"
	"roadstream/internal/perception/nn/layer"
	"roadstream/internal/perception/nn/onnx"
	"roadstream/internal/support/usage"
)

// Network is a checkpoint: it writes a graph, and then reads that graph's outputs.
type Network struct {
	architecture   architecture
	path, digest   string
	parameters     int
	weights        checkpoint.Weights // until Graph uses them up
	takesAnswers   bool
	exposesPatches bool
}

// Load reads a PyTorch or safetensors checkpoint. Only Graph checks every tensor.
func Load(path string) (*Network, error) {
	weights, err := checkpoint.Load(path)
	if err != nil {
		return nil, err
	}
	return From(path, weights)
}

// From is Load for weights that have been read from path.
func From(path string, weights checkpoint.Weights) (n *Network, err error) {
	n = &Network{path: path, weights: weights, digest: weights.Digest()}
	n.architecture, err = identify(weights)
	if err != nil {
		return nil, fmt.Errorf("checkpoint %s: %w", path, err)
	}
	for name, tensor := range weights {
		if !n.architecture.ignores(name) {
			n.parameters += len(tensor.Data)
		}
	}
	return n, nil
}

// SetFusion says how a SlowFast network joins its paths: "repeat", "pool", or "" for its family's usual way.
// The authors' code for ROAD changed from one to the other in March 2022, and no tensor shows which was trained.
func (n *Network) SetFusion(fusion string) error {
	a := &n.architecture
	switch {
	case fusion != "" && a.backbone != slowFast:
		return usage.Errorf("--fusion is for SlowFast, but %s is %s", n.path, a)
	case fusion == "" && a.backbone == slowFast && a.family.ego:
		slog.Warn("a SlowFast checkpoint does not say how it joins its paths, so --fusion repeat is assumed; "+
			"one that 3D-RetinaNet's code trained before 22 March 2022 (commit 210418d) needs --fusion pool", "file", n.path)
	case fusion != "" && a.repeatsSlow != (fusion == "repeat"):
		a.repeatsSlow = !a.repeatsSlow
		n.digest = fmt.Sprintf("%x", sha256.Sum256([]byte(n.digest+fusion)))
	}
	return nil
}

// Graph writes the network as an ONNX model. It can be called only once.
func (n *Network) Graph(options layer.Options) (onnx.Model, error) {
	weights := n.weights
	if weights == nil {
		return onnx.Model{}, errors.New("the network's graph has been written already")
	}
	n.weights, n.takesAnswers = nil, options.ForCPU
	model, err := writeGraph(weights, n.architecture, options, n.exposesPatches)
	if err != nil {
		return model, fmt.Errorf("checkpoint %s: %w", n.path, err)
	}
	return model, nil
}

// Name describes the network, as in "3D-RetinaNet I3D-50 (ROAD)".
func (n *Network) Name() string { return n.architecture.String() }

// Digest is a hash of the checkpoint's tensors, in hex.
func (n *Network) Digest() string { return n.digest }

// Labels lists the labels that the network scores: all of them.
func (n *Network) Labels() []int { return slices.Collect(labelset.All.All()) }

// ScoresEgo reports whether it also scores the vehicle's own action.
func (n *Network) ScoresEgo() bool { return n.Info().Ego }

// Reads is how many of a clip's frames can affect the detections of frames[:answers].
func (n *Network) Reads(answers int) int {
	if n.architecture.looksAhead() {
		return clipFrames
	}
	return min(answers+1, clipFrames)
}

// Info describes a checkpoint.
type Info struct {
	Name       string `json:"name"`
	Backbone   string `json:"backbone"`
	Depth      int    `json:"depth"`
	Family     string `json:"family"`
	Classes    int    `json:"classes"`
	Ego        bool   `json:"ego"`
	Parameters int    `json:"parameters"`
	Digest     string `json:"digest"`
}

func (i Info) String() string {
	scores := "agentness and the 41 labels"
	if i.Ego {
		scores = "agentness, the 41 labels and the vehicle's own action"
	}
	return fmt.Sprintf("%s\nbackbone    %s, depth %d\nfamily      %s, %d classes\n"+
		"scores      %s\nparameters  %.1f million\ndigest      %s\n",
		i.Name, i.Backbone, i.Depth, i.Family, i.Classes, scores, float64(i.Parameters)/1e6, i.Digest)
}

// Info describes the checkpoint.
func (n *Network) Info() Info {
	a := n.architecture
	return Info{n.Name(), a.backbone, a.depth, a.family.name, a.family.classes, a.family.ego, n.parameters, n.digest}
}

// Detect takes a clip of one to eight frames of one size, and returns what is
// seen in the first answers of them, best first. It does not resize.
func (n *Network) Detect(graph inference.Runner, frames []picture.RGB, answers int) ([]wire.Detections, error) {
	if answers < 0 || answers > len(frames) {
		return nil, fmt.Errorf("a clip of %d frames cannot answer for %d", len(frames), answers)
	}
	out, err := n.run(graph, frames, max(answers, 1))
	if err != nil {
		return nil, err
	}
	detections := make([]wire.Detections, answers)
	size := [2]float32{float32(frames[0].Width), float32(frames[0].Height)}
	for i, agentness := range out[outAgentness].Floats() {
		frame := int(out[outKept].Ints()[2*i])
		if frame >= answers {
			continue
		}
		box := wire.Box{Agentness: probability(agentness), Scores: probabilities(rowOf(out[outLabels], i))}
		for corner, pixels := range rowOf(out[outBoxes], i) {
			box.Corners[corner] = min(max(pixels/size[corner%2], 0), 1)
		}
		detections[frame].Boxes = append(detections[frame].Boxes, box)
	}
	if n.architecture.family.ego {
		for frame := range detections {
			detections[frame].Ego = probabilities(rowOf(out[outEgo], frame))
		}
	}
	return detections, nil
}

// run returns the graph's outputs. A short clip repeats its last frame.
func (n *Network) run(graph inference.Runner, frames []picture.RGB, answers int,
	more ...inference.Tensor) ([]inference.Tensor, error) {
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
	inputs := []inference.Tensor{{Shape: []int{clipFrames, h, w, 3}, Data: pixels}}
	if n.takesAnswers {
		inputs = append(inputs, inference.Tensor{Shape: []int{1}, Data: []int64{int64(answers)}})
	}
	out, err := graph.Run(append(inputs, more...)...)
	if err != nil {
		return nil, fmt.Errorf("running %s on frames of %d×%d: %w", n.Name(), w, h, err)
	}
	return out, nil
}

func rowOf(matrix inference.Tensor, i int) []float32 {
	columns := matrix.Shape[1]
	return slices.Clip(matrix.Floats()[i*columns : (i+1)*columns])
}

// probability mends the runtime's sigmoid, which on some processors rounds to just outside 0 to 1.
func probability(score float32) float32 {
	return min(max(score, 0), 1)
}

func probabilities(scores []float32) []float32 {
	for i, score := range scores {
		scores[i] = probability(score)
	}
	return scores
}
