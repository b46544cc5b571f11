package retinanet

import (
	"roadstream/internal/perception/model/checkpoint"
	"roadstream/internal/perception/nn/layer"
	"roadstream/internal/perception/nn/onnx"
)

// The graph's outputs, in order. The first four have a row for each kept
// anchor, by frame and then best first.
const (
	outKept       = iota // frame, anchor
	outBoxes             // x1, y1, x2, y2 in pixels, unclipped
	outAgentness         // one score
	outLabels            // 41 scores
	outCandidates        // for each frame, how many anchors passed the threshold
	outEgo               // for each frame, seven scores; only in the ROAD family
)

// builder writes a graph from a checkpoint's tensors.
type builder struct {
	*layer.Graph
	weights
	architecture
	// On the CPU, the graph is told how many frames to answer for, and works only on those and the
	// one after, which the heads read. Elsewhere fixed shapes are worth more, and these are empty.
	answers, needed onnx.Value

	features []featureMaps // what the last classification layer reads, at each level
	kept     onnx.Value
}

// featureMaps remembers which tensor set the number of channels.
type featureMaps struct {
	layer.Maps
	width width
}

// writeGraph writes the whole detector, from bytes to detections, for frames
// of any size. It uses up the tensors.
func writeGraph(tensors checkpoint.Weights, a architecture, options layer.Options,
	withPatches bool) (onnx.Model, error) {
	b := &builder{Graph: layer.New(a.String(), options), weights: weights{left: tensors}, architecture: a}
	backbone := b.resNet
	if a.backbone == slowFast {
		backbone = b.slowFast
	}
	levels := b.pyramid(backbone(b.input()))
	h := b.takeHeads(levels[0].width)
	if err := b.finish(a.ignores); err != nil {
		return onnx.Model{}, err
	}
	b.detections(h, levels)
	if a.family.ego {
		b.Output("ego", b.egoScores(h.ego, levels[len(levels)-1]), onnx.Float, "answers", egoActions)
	}
	if withPatches {
		b.exposePatches()
	}
	return b.Finish()
}

// input normalises the frames, and only then pads them to a multiple of 32.
func (b *builder) input() featureMaps {
	frames := b.Input("frames", onnx.Uint8, clipFrames, "height", "width", 3)
	if b.ForCPU {
		b.answers = b.Input("answers", onnx.Int64, 1)
		b.needed = b.Add(b.answers, b.List(1))
	}
	x := b.Pixels(frames, clipFrames)
	size := b.Shape(x.Value, 2, 4)
	padded := b.Mul(b.Div(b.Add(size, b.List(31)), b.List(32)), b.List(32))
	x.Value = b.Op("Pad", nil, x.Value, b.Concat(0, b.List(0, 0, 0, 0, 0, 0), b.Sub(padded, size)))
	return featureMaps{b.Declared(x), width{channels: 3}}
}

// trimmed drops the frames that no answer reads. It is exact where no later layer but the last looks ahead.
func (b *builder) trimmed(x featureMaps) featureMaps {
	if b.ForCPU && x.Frames == clipFrames {
		x.Maps = b.First(x.Maps, b.needed)
	}
	return x
}

func (b *builder) convolve(x featureMaps, f filter, step layer.Step) featureMaps {
	if b.fault == nil {
		x.Maps = b.Convolve(x.Maps, f.Filter, step)
	}
	x.width = f.out
	return x
}
