// Package layer writes a video network's layers into an ONNX graph, in float32, float16 or int8.
package layer

import (
	"fmt"

	"github.com/x448/float16"

	"roadstream/internal/perception/nn/onnx"
)

// Precision is the kind of number that convolutions work in.
type Precision string

// The precisions. The zero value is FP32.
const (
	FP32 Precision = "fp32"
	FP16 Precision = "fp16"
	Int8 Precision = "int8"
)

// Options say how a graph computes.
type Options struct {
	Precision Precision
	// ForCPU rearranges the work for ONNX Runtime's CPU kernels. Other runtimes do better on the plain graph.
	ForCPU bool
	// Ranges is the calibration that Int8 needs.
	Ranges Ranges
	// Survey, if not nil, gives a float32 graph one more output, from which the survey finds the Ranges.
	Survey *Survey
}

// Graph is a network under construction.
type Graph struct {
	*onnx.Graph
	Options
	constants map[constantKey]onnx.Value
	tilings   map[string]tiling
	fault     error
}

// Maps is a clip's feature maps, as frames × channels × rows × columns. With time as the batch
// axis, every convolution is a 2D one.
type Maps struct {
	Value            onnx.Value
	Frames, Channels int
	Cut              bool // only the first frames are there, and how many is not known until the graph runs
	Halvings         int  // maps that were halved as often have the same rows and columns
	quantiser        *quantiser
}

// New starts an empty graph.
func New(name string, options Options) *Graph {
	return &Graph{Graph: onnx.New(name), Options: options,
		constants: map[constantKey]onnx.Value{}, tilings: map[string]tiling{}}
}

// Finish encodes the graph.
func (g *Graph) Finish() (onnx.Model, error) {
	if g.fault != nil {
		return onnx.Model{}, g.fault
	}
	if g.Survey != nil {
		g.Output("ranges", g.Concat(0, g.Survey.ends...), onnx.Float)
	}
	return g.Encode(), nil
}

// Pixels turns frames × rows × columns × RGB bytes into maps, normalised by ImageNet's statistics.
func (g *Graph) Pixels(frames onnx.Value, count int) Maps {
	mean := g.Reals([]float32{0.485 * 255, 0.456 * 255, 0.406 * 255}, 3, 1, 1)
	deviation := g.Reals([]float32{0.229 * 255, 0.224 * 255, 0.225 * 255}, 3, 1, 1)
	var x onnx.Value
	if g.ForCPU {
		x = g.Cast(g.Transpose(frames, 0, 3, 1, 2), g.real())
	} else { // TensorRT takes bytes only into a cast
		x = g.Transpose(g.Cast(frames, g.real()), 0, 3, 1, 2)
	}
	return Maps{Value: g.Div(g.Sub(x, mean), deviation), Frames: count, Channels: 3}
}

func (g *Graph) real() onnx.Type {
	if g.Precision == FP16 {
		return onnx.Half
	}
	return onnx.Float
}

// Reals adds a constant of the graph's floating-point type.
func (g *Graph) Reals(data []float32, shape ...int) onnx.Value {
	if g.Precision != FP16 {
		return g.Floats(data, shape...)
	}
	halves := make([]uint16, len(data))
	for i, x := range data {
		half := float16.Fromfloat32(x)
		if half.IsInf(0) {
			g.fault = fmt.Errorf("a weight of %g is too large for fp16", x)
		}
		halves[i] = half.Bits()
	}
	return g.Constant(onnx.Half, halves, shape...)
}

// Float32 converts a value of the graph's floating-point type.
func (g *Graph) Float32(x onnx.Value) onnx.Value {
	if g.Precision == FP16 {
		return g.Cast(x, onnx.Float)
	}
	return x
}

// Declared tells the runtime which maps are equal in size, so that it can fuse their sums into convolutions.
func (g *Graph) Declared(x Maps) Maps {
	if x.quantiser == nil {
		g.Declare(x.Value, g.real(), x.frames(), x.Channels, fmt.Sprint("rows", x.Halvings),
			fmt.Sprint("columns", x.Halvings))
	}
	return x
}

func (x Maps) frames() onnx.Dim {
	if x.Cut {
		return fmt.Sprint("first_of", x.Frames)
	}
	return x.Frames
}

// Positions counts 0, 1, 2… along an axis of x.
func (g *Graph) Positions(x onnx.Value, axis int) onnx.Value { return g.upTo(g.Shape(x, axis, axis+1)) }

func (g *Graph) upTo(length onnx.Value) onnx.Value {
	return g.Op("Range", nil, g.Ints([]int{0}), g.Op("Squeeze", nil, length), g.Ints([]int{1}))
}
