package layer

import (
	"fmt"
	"math"

	"roadstream/internal/perception/nn/onnx"
)

// Without VNNI, x86 adds two products of a byte and a weight in 16 bits. Weights of up to 64 cannot
// overflow there, so every processor gives the same sums.
const maxWeight = 64

// quantiser says what a map's bytes stand for: step × (byte − zero). See Jacob et al., "Quantization and
// Training of Neural Networks for Efficient Integer-Arithmetic-Only Inference" (CVPR 2018).
type quantiser struct {
	size       float32
	step, zero onnx.Value
}

func (g *Graph) quantiserFor(name string, x Maps) *quantiser {
	span, ok := g.Ranges[rangeName(name, x)]
	if !ok {
		g.fault = fmt.Errorf("the calibration has no range for %q: calibrate again", rangeName(name, x))
	}
	low, high := min(span[0], 0), max(span[1], 1e-6)
	size := (high - low) / 255
	return &quantiser{size, g.Scalar(size), g.Constant(onnx.Uint8, []uint8{uint8(math.Round(float64(-low / size)))})}
}

func (g *Graph) quantised(name string, x Maps) Maps {
	if x.quantiser == nil {
		x.quantiser = g.quantiserFor(name, x)
		x.Value = g.Op("QuantizeLinear", nil, x.Value, x.quantiser.step, x.quantiser.zero)
	}
	return x
}

// Real returns x in floating point.
func (g *Graph) Real(x Maps) Maps {
	if x.quantiser != nil {
		x.Value, x.quantiser = g.Op("DequantizeLinear", nil, x.Value, x.quantiser.step, x.quantiser.zero), nil
	}
	return x
}

// convolveBytes needs no rectifier: a rectified layer's range starts at zero, and clips there.
func (g *Graph) convolveBytes(x, y Maps, f *Filter, step Step) Maps {
	x, y.quantiser = g.quantised(f.Name+" in", x), g.quantiserFor(f.Name, y)
	weight, sizes, bias := f.quantised(x.quantiser.size)
	apply := func(input onnx.Value, attributes onnx.Attrs) onnx.Value {
		return g.Op("QLinearConv", attributes, input, x.quantiser.step, x.quantiser.zero,
			g.Constant(onnx.Int8, weight, f.Out, f.In, f.Frames*f.Side, f.Side), g.Floats(sizes, f.Out),
			g.Constant(onnx.Int8, make([]int8, f.Out), f.Out), y.quantiser.step,
			y.quantiser.zero, g.Constant(onnx.Int32, bias, f.Out))
	}
	if f.Frames == 1 {
		y.Value = apply(x.Value, step.attributes(f))
		return y
	}
	inTime := onnx.Attrs{"strides": []int{step.FrameStride, 1}, "pads": []int{f.Frames / 2, 0, f.Frames / 2, 0}}
	y.Value = g.fromTimeline(apply(g.timeline(x), inTime), y, x.Value)
	return y
}

// quantised gives each output channel a step of its own.
func (f *Filter) quantised(inputStep float32) (weight []int8, steps []float32, bias []int32) {
	weight, steps, bias = make([]int8, 0, len(f.Weight)), make([]float32, f.Out), make([]int32, f.Out)
	for c := range f.Out {
		largest, offset := float32(1e-12), float32(0)
		for _, w := range f.Row(c) {
			if w > largest || -w > largest { // max would be several times slower, for the sake of NaN
				largest = max(w, -w)
			}
		}
		if f.Bias != nil {
			offset = f.Bias[c] / inputStep
		}
		steps[c] = max(largest/maxWeight, max(offset, -offset)/(1<<30)) // a dead channel's bias must fit too
		for _, w := range f.Row(c) {
			weight = append(weight, int8(math.RoundToEven(float64(w/steps[c]))))
		}
		bias[c] = int32(math.RoundToEven(float64(offset / steps[c])))
	}
	return weight, steps, bias
}

// Ranges holds the least and the greatest value of each layer. Users keep these in files, so a
// layer's name must not change.
type Ranges map[string][2]float32

func rangeName(layer string, x Maps) string { return fmt.Sprintf("%s /%d", layer, 1<<x.Halvings) }

// Survey finds the ranges that a network's layers take on some footage. It serves one graph.
type Survey struct {
	Ranges Ranges
	names  []string
	ends   []onnx.Value
}

func (g *Graph) surveyed(name string, x Maps) Maps {
	if s := g.Survey; s != nil {
		flat := g.Reshape(x.Value, -1)
		s.names = append(s.names, rangeName(name, x))
		low, high := g.Op("ReduceMin", nil, flat), g.Op("ReduceMax", nil, flat)
		s.ends = append(s.ends, low, high)
		// This changes nothing, but has the ends found now. Left until last, they would keep every layer in memory.
		x.Value = g.Op("Clip", nil, x.Value, g.Op("Squeeze", nil, low), g.Op("Squeeze", nil, high))
	}
	return x
}

// Note widens the ranges by the last output of one run.
func (s *Survey) Note(ends []float32) {
	if s.Ranges == nil {
		s.Ranges = Ranges{}
	}
	for i, name := range s.names {
		span := s.Ranges[name]
		s.Ranges[name] = [2]float32{min(span[0], ends[2*i]), max(span[1], ends[2*i+1])}
	}
}

// LinearInt8 is a dense layer, whose weight has a row for each output. It needs no calibration, since
// the runtime scales each input by its own range.
func (g *Graph) LinearInt8(x onnx.Value, weight, bias []float32) onnx.Value {
	outputs := len(bias)
	levels, steps, _ := (&Filter{Out: outputs, Weight: weight}).quantised(1)
	columns := g.Transpose(g.Constant(onnx.Int8, levels, outputs, len(weight)/outputs), 1, 0)
	return g.Op(onnx.Microsoft+"DynamicQuantizeMatMul", nil, x, columns, g.Floats(steps, outputs), "", g.Floats(bias, outputs))
}
