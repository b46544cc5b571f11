package retinanet

import (
	"fmt"

	"roadstream/internal/checkpoint"
	"roadstream/internal/onnx"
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
	*onnx.Graph
	stock
	architecture
}

// featureMaps is a clip's feature maps, as frames × channels × rows × columns. With
// time as the batch axis, every convolution is a 2D one.
type featureMaps struct {
	value    onnx.Value
	frames   int
	width    width
	halvings int // maps that were halved as often have the same size
}

// writeGraph writes the whole detector, from bytes to detections, for frames
// of any size. It uses up the weights.
func writeGraph(weights checkpoint.Weights, a architecture) (onnx.Model, error) {
	b := &builder{onnx.New(a.String()), stock{left: weights}, a}
	levels := b.pyramid(b.resNet(b.input()))
	h := b.takeHeads(levels[0].width)
	if err := b.finish(); err != nil {
		return onnx.Model{}, err
	}
	b.detections(h, levels)
	if a.family.ego {
		b.Output("ego", b.egoScores(h.ego, levels[len(levels)-1]), onnx.Float, clipFrames, egoActions)
	}
	return b.Encode(), nil
}

// input normalises the frames with ImageNet's statistics, and only then pads them to a multiple of 32.
func (b *builder) input() featureMaps {
	frames := b.Input("frames", onnx.Uint8, clipFrames, "height", "width", 3)
	mean := b.Floats([]float32{0.485 * 255, 0.456 * 255, 0.406 * 255}, 3, 1, 1)
	deviation := b.Floats([]float32{0.229 * 255, 0.224 * 255, 0.225 * 255}, 3, 1, 1)
	x := b.Div(b.Sub(b.Cast(b.Transpose(frames, 0, 3, 1, 2), onnx.Float), mean), deviation)
	size := b.Shape(frames, 1, 3)
	padded := b.Mul(b.Div(b.Add(size, b.List(31)), b.List(32)), b.List(32))
	x = b.Op("Pad", nil, x, b.Concat(0, b.List(0, 0, 0, 0, 0, 0), b.Sub(padded, size)))
	return b.declared(featureMaps{value: x, frames: clipFrames, width: width{channels: 3}})
}

// declared tells the runtime which maps are equal in size, so that it can fuse their sums into convolutions.
func (b *builder) declared(x featureMaps) featureMaps {
	b.Declare(x.value, onnx.Float, x.frames, x.width.channels, fmt.Sprint("rows", x.halvings), fmt.Sprint("columns", x.halvings))
	return x
}

func (b *builder) relu(x featureMaps) featureMaps {
	x.value = b.Relu(x.value)
	return x
}

func (b *builder) sum(x, y featureMaps) featureMaps {
	x.value = b.Add(x.value, y.value)
	return x
}
