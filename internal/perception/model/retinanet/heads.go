package retinanet

import (
	"fmt"

	"roadstream/internal/perception/nn/layer"
	"roadstream/internal/perception/nn/onnx"
)

const (
	minAgentness = 0.025
	maxOverlap   = 0.5
	maxKept      = 100
)

// heads holds the layers that the pyramid's levels share.
type heads struct {
	classTower, boxTower  []filter
	classes, offsets, ego filter
}

func (b *builder) takeHeads(in width) heads {
	var h heads
	h.classTower, h.classes = b.takeHead("cls_heads", in, b.family.classes)
	h.boxTower, h.offsets = b.takeHead("reg_heads", in, 4)
	if b.family.ego {
		h.ego = b.biasedFilter("ego_head", in, width{channels: egoActions}, extent{3, 1})
	}
	return h
}

func (b *builder) takeHead(name string, in width, perAnchor int) (tower []filter, last filter) {
	for _, index := range []int{0, 2, 4} {
		f := b.biasedFilter(fmt.Sprint(name, ".", index), in, anyWidth, spatial)
		tower, in = append(tower, f), f.out
	}
	return tower, b.biasedFilter(name+".6", in, width{channels: anchorsPerCell * perAnchor}, extent{3, 3})
}

// detections scores agentness at every anchor, selects, and scores the labels of the kept anchors alone.
func (b *builder) detections(h heads, levels []featureMaps) {
	agent, offsets := onlyClasses(h.classes, 0, 1).Stacked(), h.offsets.Stacked()
	var levelLogits, levelBoxes []onnx.Value
	for level, x := range levels {
		y := b.tower(x, h.classTower)
		b.features = append(b.features, y)
		logits := b.Reshape(b.convolveClip(y, agent), 0, anchorsPerCell, -1)
		levelLogits = append(levelLogits, b.Reshape(b.Transpose(logits, 0, 2, 1), 0, -1))
		y = b.tower(x, h.boxTower)
		levelBoxes = append(levelBoxes, b.boxes(b.convolveClip(y, offsets), y, level))
	}
	agentness, boxes := b.Sigmoid(b.Concat(1, levelLogits...)), b.Concat(1, levelBoxes...)

	threshold := b.Scalar(minAgentness)
	selected := b.Op("NonMaxSuppression", nil, boxes, b.Reshape(agentness, 0, 1, -1),
		b.List(maxKept), b.Scalar(maxOverlap), threshold)
	kept := b.Gather(selected, 1, b.List(0, 2))
	b.kept = kept
	passed := b.Cast(b.Op("Greater", nil, agentness, threshold), onnx.Float) // which a GPU can add up

	b.Output("kept", kept, onnx.Int64, "kept", 2)
	b.Output("boxes", b.Op("GatherND", nil, boxes, kept), onnx.Float, "kept", 4)
	b.Output("agentness", b.Op("GatherND", nil, agentness, kept), onnx.Float, "kept")
	b.Output("labels", b.labelScores(b.features, onlyClasses(h.classes, 1, 1+labelCount), kept),
		onnx.Float, "kept", labelCount)
	b.Output("candidates", b.Cast(b.Op("ReduceSum", onnx.Attrs{"keepdims": 0}, passed, b.List(1)), onnx.Int64),
		onnx.Int64, "answers")
}

// tower sees one frame at a time, so frames that would be repeated go through it once.
func (b *builder) tower(x featureMaps, layers []filter) featureMaps {
	for _, f := range layers {
		x = b.convolve(x, f, layer.Step{Rectify: true})
	}
	x.Maps = b.Real(x.Maps)
	return x
}

// convolveClip applies a last layer, whose three taps are stacked, as if x's frames were repeated to
// fill the clip. It returns a row in float32 for each answer, of channels × rows × columns.
func (b *builder) convolveClip(x featureMaps, stacked *layer.Filter) onnx.Value {
	const taps = 3
	y := b.Convolve(x.Maps, stacked, layer.Step{Fine: true}).Value
	picks := b.TapPicks(taps, x.Frames, clipFrames,
		func(frame, shift int) (int, bool) { return storedAs(frame+shift, x.Frames) })
	rows := b.Mul(b.Shape(y, 0, 1), b.List(taps))
	if b.ForCPU {
		picks = b.Head(b.Head(picks, 0, b.answers), 1, rows)
	}
	return b.Float32(b.MatMul(picks, b.Op("Reshape", nil, y, b.Concat(0, rows, b.List(-1)))))
}

// storedAs says which of the stored frames stands for one of the clip's, if that is within the clip.
func storedAs(frame, stored int) (int, bool) {
	return frame * stored / clipFrames, frame >= 0 && frame < clipFrames
}

// onlyClasses keeps, for each anchor, the classes from first up to end.
func onlyClasses(f filter, first, end int) *layer.Filter {
	part := &layer.Filter{Out: anchorsPerCell * (end - first), In: f.In, Frames: f.Frames, Side: f.Side}
	classes := f.Out / anchorsPerCell
	for anchor := range anchorsPerCell {
		for c := anchor*classes + first; c < anchor*classes+end; c++ {
			part.Weight = append(part.Weight, f.Row(c)...)
			part.Bias = append(part.Bias, f.Bias[c])
		}
	}
	return part
}

func (b *builder) egoScores(f filter, p7 featureMaps) onnx.Value {
	p7.Maps = b.Real(p7.Maps)
	p7.Value = b.Op("GlobalAveragePool", nil, p7.Value)
	p7.Halvings = 16 // a size that no other map has
	return b.Sigmoid(b.convolveClip(p7, f.Stacked()))
}
