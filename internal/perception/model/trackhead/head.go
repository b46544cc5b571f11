// Package trackhead gives the open detector's boxes actions and locations, from how each moves
// within its clip. `roadstream train` makes one.
package trackhead

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"roadstream/internal/perception/model/checkpoint"
	"roadstream/internal/perception/nn/mlp"
	"roadstream/rules"
)

// Head is a trained net. It has a logit for every label, of which only some mean anything.
type Head struct {
	Net mlp.Net
	// Scores has a row for each agent, with 1 for each label that was learned for it.
	Scores mlp.Matrix
}

const (
	version = 1
	prefix  = "track_head."
)

// Is reports whether a checkpoint is a track head.
func Is(weights checkpoint.Weights) bool { return len(weights[prefix+"version"].Data) == 1 }

// Weights returns the head as a checkpoint.
func (h *Head) Weights() checkpoint.Weights {
	weights := checkpoint.Weights{prefix + "version": {Shape: []int{1}, Data: []float32{version}}}
	put := func(name string, m mlp.Matrix) {
		weights[prefix+name] = checkpoint.Tensor{Shape: []int{m.Rows, m.Columns}, Data: m.Data}
	}
	put("scores", h.Scores)
	for i, layer := range h.Net {
		put(fmt.Sprint(i, ".weight"), layer.Weight)
		put(fmt.Sprint(i, ".bias"), layer.Bias)
	}
	return weights
}

// From reads a checkpoint that Is a head.
func From(weights checkpoint.Weights) (*Head, error) {
	if found := weights[prefix+"version"].Data[0]; found != version {
		return nil, fmt.Errorf("the track head has version %v, which needs a newer roadstream", found)
	}
	var fault error
	take := func(name string, rows int) mlp.Matrix {
		t := weights[prefix+name]
		if len(t.Shape) != 2 || t.Shape[0] != rows ||
			slices.ContainsFunc(t.Data, func(x float32) bool { return !(math.Abs(float64(x)) < 1e6) }) {
			fault = fmt.Errorf("the track head's tensor %q is missing, misshapen or out of range", name)
			return mlp.Matrix{}
		}
		return mlp.Matrix{Rows: rows, Columns: t.Shape[1], Data: t.Data}
	}
	h, width := &Head{Scores: take("scores", Agents)}, NumFeatures
	for i := 0; fault == nil && weights[fmt.Sprint(prefix, i, ".weight")].Shape != nil; i++ {
		layer := mlp.Layer{Weight: take(fmt.Sprint(i, ".weight"), width), Bias: take(fmt.Sprint(i, ".bias"), 1)}
		h.Net, width = append(h.Net, layer), layer.Weight.Columns
		if fault == nil && layer.Bias.Columns != width {
			fault = fmt.Errorf("the bias of the track head's layer %d does not fit its weight", i)
		}
	}
	if fault == nil && (width != rules.NumLabels || h.Scores.Columns != rules.NumLabels) {
		fault = errors.New("the track head does not end in ROAD's 41 labels")
	}
	return h, fault
}

// Labels lists what the head scores for any of the given agents.
func (h *Head) Labels(agents []int) (labels []int) {
	for label := Agents; label < rules.NumLabels; label++ {
		if slices.ContainsFunc(agents, func(agent int) bool { return agent < Agents && h.Scores.Row(agent)[label] != 0 }) {
			labels = append(labels, label)
		}
	}
	return labels
}
