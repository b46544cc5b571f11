package retinanet

import (
	"slices"

	"roadstream/internal/media/picture"
	"roadstream/internal/perception/model/checkpoint"
	"roadstream/internal/perception/nn/inference"
	"roadstream/internal/perception/nn/mlp"
	"roadstream/internal/perception/nn/onnx"
)

// Shapes is how many anchors each cell has. Anchor n has shape n % Shapes, and each shape has its own weights.
const Shapes = anchorsPerCell

// Anchor is one of a clip's anchors.
type Anchor struct{ Frame, Index int }

// Anchors returns the corners, in pixels, of a frame's anchors.
func Anchors(width, height int) (boxes [][4]float64) {
	for level := range 5 {
		stride, sides := 8<<level, anchorSides(level)
		cells := func(side int) int { return ((side+31)/32*32 + stride - 1) / stride }
		for cell := range cells(width) * cells(height) {
			x, y := float64(cell%cells(width)*stride+stride/2)+0.5, float64(cell/cells(width)*stride+stride/2)+0.5
			for side := range slices.Chunk(sides, 2) {
				w, h := float64(side[0])/2, float64(side[1])/2
				boxes = append(boxes, [4]float64{x - w, y - h, x + w - 1, y + h - 1})
			}
		}
	}
	return boxes
}

// ExposePatches makes Graph write a graph for Patches, in place of one for Detect.
func (n *Network) ExposePatches() { n.exposesPatches = true }

// exposePatches adds a last output: the patches of the kept anchors, and then of some that are asked for.
func (b *builder) exposePatches() {
	anchors := b.Concat(0, b.kept, b.Input("wanted", onnx.Int64, "wanted", 2))
	frame, anchor := b.Gather(anchors, 1, b.Ints([]int{0})), b.Gather(anchors, 1, b.Ints([]int{1}))
	patches := b.patches(b.features, frame, b.Div(anchor, b.List(anchorsPerCell)))
	b.Output("patches", b.Reshape(b.Float32(patches), 0, -1), onnx.Float)
}

// Patches returns what the last classification layer reads at the anchors that the network keeps now,
// by frame and best first, and then at those wanted, of which there must be some.
func (n *Network) Patches(graph inference.Runner, frames []picture.RGB,
	wanted []Anchor) (kept []Anchor, patches mlp.Matrix, err error) {
	var pairs []int64
	for _, a := range wanted {
		pairs = append(pairs, int64(a.Frame), int64(a.Index))
	}
	out, err := n.run(graph, frames, clipFrames, inference.Tensor{Shape: []int{len(wanted), 2}, Data: pairs})
	if err != nil {
		return nil, patches, err
	}
	for pair := range slices.Chunk(out[outKept].Ints(), 2) {
		kept = append(kept, Anchor{int(pair[0]), int(pair[1])})
	}
	last := out[len(out)-1]
	return kept, mlp.Matrix{Rows: last.Shape[0], Columns: last.Shape[1], Data: last.Floats()}, nil
}

// LastLayers returns, for each shape, the layer from a patch to the 41 labels and then agentness. The
// weights must be of a network that loads.
func LastLayers(weights checkpoint.Weights) []mlp.Layer {
	depth := weights[lastWeight].Shape[1] * patchCells
	layers := make([]mlp.Layer, Shapes)
	for i := range layers {
		layers[i] = mlp.Layer{Weight: mlp.Zeros(depth, labelCount+1), Bias: mlp.Zeros(1, labelCount+1)}
	}
	pairUp(weights, layers, func(stored, laid *float32) { *laid = *stored })
	return layers
}

// SetLastLayers is the reverse of LastLayers.
func SetLastLayers(weights checkpoint.Weights, layers []mlp.Layer) {
	pairUp(weights, layers, func(stored, laid *float32) { *stored = *laid })
}

const (
	lastWeight, lastBias = "cls_heads.6.weight", "cls_heads.6.bias"
	patchCells           = 27
)

func pairUp(weights checkpoint.Weights, layers []mlp.Layer, visit func(stored, laid *float32)) {
	weight, bias := weights[lastWeight], weights[lastBias]
	classes, channels := weight.Shape[0]/Shapes, weight.Shape[1]
	for shape, layer := range layers {
		for column := range labelCount + 1 {
			out := shape*classes + (column+1)%(labelCount+1) // the checkpoint has agentness first
			visit(&bias.Data[out], &layer.Bias.Data[column])
			for i := range channels * patchCells {
				visit(&weight.Data[out*channels*patchCells+i], &layer.Weight.Row(i%patchCells*channels + i/patchCells)[column])
			}
		}
	}
}
