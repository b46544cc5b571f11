package layer

import (
	"fmt"
	"slices"
	"sync"

	"roadstream/internal/perception/nn/onnx"
)

// ONNX Runtime's CPU kernels convolve directly. This is F(4×4, 3×3) of Lavin and Gray, "Fast
// Algorithms for Convolutional Neural Networks" (CVPR 2016), as gathers and matrix products. It
// takes 36 multiplications for a tile of 16 outputs, where the direct way takes 144.
const (
	tile  = 4
	patch = tile + 2
)

// With infinity, these are where the polynomials are evaluated. Near 1, they keep rounding errors small.
var points = [patch - 1]float64{0, 0.625, -0.625, 1.5, -1.5}

// Narrow filters spend more on the transforms than they save. Wide ones meet small maps, and their
// weights, which grow fourfold, would cost more to read.
func (g *Graph) gainsByWinograd(f *Filter, step Step) bool {
	return g.ForCPU && g.Precision != FP16 && f.Frames == 1 && f.Side == 3 &&
		step.Stride == 1 && step.Dilation == 1 && min(f.In, f.Out) >= 100 && max(f.In, f.Out) <= 512
}

func (g *Graph) winograd(x Maps, f *Filter, rectify bool) onnx.Value {
	forth, spread, back := toomCook()
	table := g.Transpose(x.Value, 0, 2, 3, 1)
	t := g.tiling(x, table)
	patches := g.Gather(g.Reshape(g.Op("Pad", nil, table, t.padding), -1, f.In), 0, t.patches)
	// With one constant, the runtime sees that two filters of the same maps can share this.
	transform := g.shared(nil, "forth", func() onnx.Value { return g.Floats(squared(forth), patch*patch, patch*patch) })
	spectra := g.MatMul(transform, g.Reshape(patches, patch*patch, -1))
	weights := g.shared(f, "spectra",
		func() onnx.Value { return g.Attach(f.spectra(squared(spread), f.Out, 1), patch*patch, f.In, f.Out) })
	products := g.MatMul(g.Reshape(spectra, patch*patch, -1, f.In), weights)
	tiles := g.MatMul(g.Floats(squared(back), tile*tile, patch*patch), g.Reshape(products, patch*patch, -1))
	y := g.Gather(g.Reshape(tiles, -1, f.Out), 0, t.cells)
	if f.Bias != nil {
		y = g.Add(y, g.bias(f))
	}
	if rectify { // here, so that the runtime can merge the transposition into the next layer's change of layout
		y = g.Relu(y)
	}
	return g.Transpose(y, 0, 3, 1, 2)
}

// tiling holds the indices that cut maps of one size into tiles, and put them together again.
type tiling struct {
	padding onnx.Value
	patches onnx.Value // 6 × 6 × frames × tile rows × tile columns, into the padded maps
	cells   onnx.Value // frames × rows × columns, into 4 × 4 × frames × tile rows × tile columns
}

func (g *Graph) tiling(x Maps, table onnx.Value) tiling {
	size := fmt.Sprint(x.frames(), " ", x.Halvings)
	if t, ok := g.tilings[size]; ok {
		return t
	}
	// along spreads numbers along the axis that has so many after it.
	along := func(numbers onnx.Value, after int) onnx.Value {
		return g.Reshape(numbers, append([]int{-1}, slices.Repeat([]int{1}, after)...)...)
	}
	frames, rows, columns := g.Shape(table, 0, 1), g.Shape(table, 1, 2), g.Shape(table, 2, 3)
	four, within := g.List(tile), g.upTo(g.List(patch))
	down, across := g.Div(g.Add(rows, g.List(tile-1)), four), g.Div(g.Add(columns, g.List(tile-1)), four)
	height, width := g.Add(g.Mul(down, four), g.List(2)), g.Add(g.Mul(across, four), g.List(2))
	frame := along(g.upTo(frames), 2)

	var t tiling
	one := g.List(1)
	t.padding = g.Concat(0, g.List(0, 1, 1, 0, 0), g.Sub(g.Sub(height, rows), one),
		g.Sub(g.Sub(width, columns), one), g.List(0))
	row := g.Add(g.Add(g.Mul(frame, height), along(g.Mul(g.upTo(down), four), 1)), along(within, 4))
	t.patches = g.Add(g.Mul(row, width), g.Add(g.Mul(g.upTo(across), four), along(within, 3)))

	y, z := along(g.upTo(rows), 1), g.upTo(columns)
	place := g.Add(g.Mul(g.Op("Mod", nil, y, four), four), g.Op("Mod", nil, z, four))
	t.cells = g.Add(g.Mul(g.Add(g.Mul(g.Add(g.Mul(place, frames), frame), down), g.Div(y, four)), across), g.Div(z, four))
	g.tilings[size] = t
	return t
}

// toomCook returns the paper's Bᵀ, G and Aᵀ, which transform the data, the filter and the products.
func toomCook() (forth, spread, back [][]float64) {
	back = make([][]float64, tile)
	for j, p := range points {
		others, scale := slices.Delete(slices.Clone(points[:]), j, j+1), 1.0
		for _, q := range others {
			scale *= p - q
		}
		forth = append(forth, append(withRoots(others), 0))
		spread = append(spread, []float64{1 / scale, p / scale, p * p / scale})
		for i, power := range [tile]float64{1, p, p * p, p * p * p} {
			back[i] = append(back[i], power)
		}
	}
	for i, atInfinity := range [tile]float64{0, 0, 0, 1} {
		back[i] = append(back[i], atInfinity)
	}
	return append(forth, withRoots(points[:])), append(spread, []float64{0, 0, 1}), back
}

// withRoots returns the coefficients of ∏(x − root), lowest first.
func withRoots(roots []float64) []float64 {
	coefficients := []float64{1}
	for _, root := range roots {
		coefficients = append([]float64{0}, coefficients...)
		for i := range len(coefficients) - 1 {
			coefficients[i] -= root * coefficients[i+1]
		}
	}
	return coefficients
}

// squared is a transform's Kronecker product with itself, which applies it to rows and columns at once.
func squared(m [][]float64) (flat []float32) {
	for _, down := range m {
		for _, across := range m {
			for _, a := range down {
				for _, b := range across {
					flat = append(flat, float32(a*b))
				}
			}
		}
	}
	return flat
}

// spectra returns the transformed weights: a matrix for each row of the transform, laid out by the strides given.
func (f *Filter) spectra(spread []float32, inStride, outStride int) []float32 {
	pairs, count := f.In*f.Out, f.Frames*f.Side*f.Side
	taps := make([]float32, len(f.Weight))
	for out := range f.Out {
		for in := range f.In {
			for k, w := range f.Weight[(out*f.In+in)*count:][:count] {
				taps[k*pairs+in*inStride+out*outStride] = w
			}
		}
	}
	spectra := make([]float32, len(spread)/count*pairs)
	var planes sync.WaitGroup
	for row := range len(spread) / count {
		planes.Go(func() {
			plane := spectra[row*pairs:][:pairs]
			for k, factor := range spread[row*count:][:count] {
				if factor != 0 {
					for pair, w := range taps[k*pairs:][:pairs] {
						plane[pair] += factor * w
					}
				}
			}
		})
	}
	planes.Wait()
	return spectra
}

// A narrow filter spends more on the transforms than it saves.
func (g *Graph) gainsInTime(x Maps, f *Filter, step Step) bool {
	return g.ForCPU && g.Precision != FP16 && f.Frames == 3 && f.Side == 1 &&
		step.FrameStride == 1 && x.Frames%tile == 0 && f.Out >= 64
}

// winogradInTime is F(4, 3) for a 3×1×1 filter: six products for four frames, in place of twelve.
// The maps stay on the right of each product, which the runtime cuts into blocks that fit the cache.
func (g *Graph) winogradInTime(x Maps, f *Filter) onnx.Value {
	forth, spread, back := toomCook()
	weights := g.Attach(f.spectra(flattened(spread), 1, f.In), patch, f.Out, f.In)
	frames := g.Reshape(x.Value, x.Frames, -1)
	var tiles []onnx.Value
	for first := 0; first < x.Frames; first += tile { // one at a time, since these spectra set the peak of memory
		mix := make([]float32, patch*x.Frames)
		for point, factors := range forth {
			for i, factor := range factors {
				if frame := first + i - 1; frame >= 0 && frame < x.Frames {
					mix[point*x.Frames+frame] = float32(factor)
				}
			}
		}
		spectra := g.MatMul(g.Floats(mix, patch, x.Frames), frames)
		products := g.MatMul(weights, g.Reshape(spectra, patch, f.In, -1))
		tiles = append(tiles, g.MatMul(g.Floats(flattened(back), tile, patch), g.Reshape(products, patch, -1)))
	}
	y := tiles[0]
	if len(tiles) > 1 {
		y = g.Concat(0, tiles...)
	}
	y = g.unflatten(y, Maps{Frames: x.Frames, Channels: f.Out}, x.Value)
	if f.Bias != nil {
		y = g.Add(y, g.Floats(f.Bias, f.Out, 1, 1))
	}
	return y
}

func flattened(m [][]float64) (flat []float32) {
	for _, factor := range slices.Concat(m...) {
		flat = append(flat, float32(factor))
	}
	return flat
}
