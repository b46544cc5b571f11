package retinanet

import (
	"roadstream/internal/perception/nn/layer"
	"roadstream/internal/perception/nn/onnx"
)

// labelScores applies the last classification layer at the kept anchors only,
// as a product with the 3×3×3 patch of features around each.
func (b *builder) labelScores(features []featureMaps, f *layer.Filter, kept onnx.Value) onnx.Value {
	frame, anchor := b.Gather(kept, 1, b.Ints([]int{0})), b.Gather(kept, 1, b.Ints([]int{1}))
	cell := b.Div(anchor, b.List(anchorsPerCell))
	shape := b.Sub(anchor, b.Mul(cell, b.List(anchorsPerCell)))

	depth := len(f.Row(0))
	patches := b.Reshape(b.Float32(b.patches(features, frame, cell)), -1, depth) // there may be no rows
	logits := b.Add(b.MatMul(patches, b.Floats(patchMatrix(f), depth, f.Out)), b.Floats(f.Bias, f.Out))
	logits = b.Reshape(logits, -1, anchorsPerCell, labelCount)
	return b.Sigmoid(b.Op("GatherND", onnx.Attrs{"batch_dims": 1}, logits, b.Reshape(shape, -1, 1)))
}

// patches returns, for each frame and cell given, 3 frames × 9 cells × channels.
//
// They come from one table with a row of channels for each cell, in which every
// map has a border of zeros. Row 0 is in a border, and stands for frames outside the clip.
func (b *builder) patches(features []featureMaps, frame, cell onnx.Value) onnx.Value {
	stored, channels := features[0].Frames, features[0].Channels
	var tables, neighbours []onnx.Value
	rowsPerFrame := b.List(0)
	for _, x := range features {
		bordered := b.Op("Pad", nil, b.Transpose(x.Value, 0, 2, 3, 1), b.List(0, 1, 1, 0, 0, 1, 1, 0))
		table := b.Reshape(bordered, 0, -1, channels)
		tables = append(tables, table)
		neighbours = append(neighbours, b.Add(b.neighbours(x), rowsPerFrame))
		rowsPerFrame = b.Add(rowsPerFrame, b.Shape(table, 1, 2))
	}

	sources, inside := make([]int, clipFrames*3), make([]int, clipFrames*3)
	for i := range sources {
		if source, ok := storedAs(i/3+i%3-1, stored); ok {
			sources[i], inside[i] = source, 1
		}
	}
	rows := b.Mul(b.Gather(b.Ints(sources, clipFrames, 3, 1), 0, frame), rowsPerFrame)
	rows = b.Add(rows, b.Gather(b.Concat(0, neighbours...), 0, cell))
	rows = b.Mul(rows, b.Gather(b.Ints(inside, clipFrames, 3, 1), 0, frame))
	return b.Gather(b.Reshape(b.Concat(1, tables...), -1, channels), 0, rows)
}

// neighbours returns cells × 1 × 9: where the cells around each lie in the bordered map.
func (b *builder) neighbours(x featureMaps) onnx.Value {
	pitch := b.Add(b.Shape(x.Value, 3, 4), b.List(2))
	rows := b.Add(b.Reshape(b.Positions(x.Value, 2), -1, 1, 1), b.List(0, 0, 0, 1, 1, 1, 2, 2, 2))
	columns := b.Add(b.Reshape(b.Positions(x.Value, 3), -1, 1), b.List(0, 1, 2, 0, 1, 2, 0, 1, 2))
	return b.Reshape(b.Add(b.Mul(rows, pitch), columns), -1, 1, 9)
}

// patchMatrix lays out the weights with a row for each number of a patch, and a column for each output.
func patchMatrix(f *layer.Filter) []float32 {
	matrix := make([]float32, len(f.Weight))
	cells := f.Frames * f.Side * f.Side
	for out := range f.Out {
		for i, w := range f.Row(out) {
			channel, cell := i/cells, i%cells
			matrix[(cell*f.In+channel)*f.Out+out] = w
		}
	}
	return matrix
}
