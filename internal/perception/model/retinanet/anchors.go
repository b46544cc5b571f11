package retinanet

import (
	"math"

	"roadstream/internal/perception/nn/onnx"
)

// maxGrowth bounds a box's side, as a multiple of its anchor's.
const maxGrowth = 62.5

// anchorSides lists the width and height of a level's anchors, counting both end pixels.
func anchorSides(level int) []float32 {
	size := float64(int(32) << level)
	var sides []float32
	for _, ratio := range []float64{0.5, 1, 2} {
		for _, scale := range []float64{1, 1.25992, 1.58740} {
			w := size * scale / math.Sqrt(ratio)
			sides = append(sides, float32(w+1), float32(w*ratio+1))
		}
	}
	return sides
}

// boxes moves a level's anchors by their offsets. It returns frames × anchors ×
// corners, with the anchors numbered by row, column and shape.
func (b *builder) boxes(offsets onnx.Value, x featureMaps, level int) onnx.Value {
	offsets = b.Reshape(offsets, 0, anchorsPerCell, 4, -1)
	sides := b.Floats(anchorSides(level), anchorsPerCell, 2, 1)

	shift := b.Mul(b.Mul(b.Slice(offsets, 2, 0, 2), b.Scalar(0.1)), sides)
	centre := b.Add(b.anchorCentres(x, level), shift)
	growth := b.Op("Min", nil, b.Mul(b.Slice(offsets, 2, 2, 4), b.Scalar(0.2)), b.Scalar(float32(math.Log(maxGrowth))))
	half := b.Mul(b.Mul(b.Op("Exp", nil, growth), sides), b.Scalar(0.5))

	corners := b.Concat(2, b.Sub(centre, half), b.Sub(b.Add(centre, half), b.Scalar(1)))
	return b.Reshape(b.Transpose(corners, 0, 3, 1, 2), 0, -1, 4)
}

// anchorCentres returns the x of each cell, then the y. Counting both end
// pixels puts a centre half a pixel past the middle of its cell.
func (b *builder) anchorCentres(x featureMaps, level int) onnx.Value {
	stride := float32(int(8) << level)
	// Counting the map's own cells stays on a GPU, where a range of its size would be copied from the host.
	ones := b.Add(b.Mul(b.Float32(b.Slice(b.Slice(x.Value, 0, 0, 1), 1, 0, 1)), b.Scalar(0)), b.Scalar(1))
	counts := b.Concat(1, b.Op("CumSum", nil, ones, b.Ints([]int{3})), b.Op("CumSum", nil, ones, b.Ints([]int{2})))
	return b.Add(b.Mul(b.Reshape(counts, 2, -1), b.Scalar(stride)), b.Scalar(0.5-stride/2))
}
