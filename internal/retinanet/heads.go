package retinanet

import (
	"fmt"

	"roadstream/internal/onnx"
)

const (
	minAgentness = 0.025
	maxOverlap   = 0.5
	maxKept      = 100
)

// heads holds the layers that the pyramid's levels share.
type heads struct {
	classTower, boxTower []kernel
	classes              filter
	offsets, ego         kernel
}

func (b *builder) takeHeads(in width) heads {
	var h heads
	var offsets filter
	h.classTower, h.classes = b.takeHead("cls_heads", in, b.family.classes)
	h.boxTower, offsets = b.takeHead("reg_heads", in, 4)
	h.offsets = b.kernel(offsets)
	if b.family.ego {
		h.ego = b.kernel(b.biasedFilter("ego_head", in, width{channels: egoActions}, extent{3, 1}))
	}
	return h
}

func (b *builder) takeHead(name string, in width, perAnchor int) (tower []kernel, last filter) {
	for _, layer := range []int{0, 2, 4} {
		f := b.biasedFilter(fmt.Sprint(name, ".", layer), in, anyWidth, spatial)
		tower, in = append(tower, b.kernel(f)), f.out
	}
	return tower, b.biasedFilter(name+".6", in, width{channels: anchorsPerCell * perAnchor}, extent{3, 3})
}

// detections scores agentness at every anchor, selects, and scores the labels of the kept anchors alone.
func (b *builder) detections(h heads, levels []featureMaps) {
	agentKernel := b.kernel(h.classes.onlyClasses(0, 1))
	var features []featureMaps
	var levelLogits, levelBoxes []onnx.Value
	for level, x := range levels {
		y := b.tower(x, h.classTower)
		features = append(features, y)
		logits := b.Reshape(b.convolveClip(y, agentKernel), clipFrames, anchorsPerCell, -1)
		levelLogits = append(levelLogits, b.Reshape(b.Transpose(logits, 0, 2, 1), clipFrames, -1))
		levelBoxes = append(levelBoxes, b.boxes(b.convolveClip(b.tower(x, h.boxTower), h.offsets), x, level))
	}
	agentness, boxes := b.Sigmoid(b.Concat(1, levelLogits...)), b.Concat(1, levelBoxes...)

	threshold := b.Scalar(minAgentness)
	selected := b.Op("NonMaxSuppression", nil, boxes, b.Reshape(agentness, clipFrames, 1, -1),
		b.List(maxKept), b.Scalar(maxOverlap), threshold)
	kept := b.Gather(selected, 1, b.List(0, 2))
	passed := b.Cast(b.Op("Greater", nil, agentness, threshold), onnx.Int64)

	b.Output("kept", kept, onnx.Int64, "kept", 2)
	b.Output("boxes", b.Op("GatherND", nil, boxes, kept), onnx.Float, "kept", 4)
	b.Output("agentness", b.Op("GatherND", nil, agentness, kept), onnx.Float, "kept")
	b.Output("labels", b.labelScores(features, h.classes.onlyClasses(1, 1+labelCount), kept), onnx.Float, "kept", labelCount)
	b.Output("candidates", b.Op("ReduceSum", onnx.Attrs{"keepdims": 0}, passed, b.List(1)), onnx.Int64, clipFrames)
}

// tower sees one frame at a time, so frames that would be repeated go through it once.
func (b *builder) tower(x featureMaps, layers []kernel) featureMaps {
	for _, k := range layers {
		x = b.relu(b.convolve(x, k, 1))
	}
	return x
}

// onlyClasses keeps, for each anchor, the classes from first up to end.
func (f filter) onlyClasses(first, end int) filter {
	part := filter{extent: f.extent, in: f.in, out: width{channels: anchorsPerCell * (end - first)}}
	classes := f.out.channels / anchorsPerCell
	for anchor := range anchorsPerCell {
		for c := anchor*classes + first; c < anchor*classes+end; c++ {
			part.weight = append(part.weight, f.row(c)...)
			part.bias = append(part.bias, f.bias[c])
		}
	}
	return part
}

func (b *builder) egoScores(k kernel, p7 featureMaps) onnx.Value {
	p7.value = b.Op("GlobalAveragePool", nil, p7.value)
	return b.Sigmoid(b.convolveClip(p7, k))
}
