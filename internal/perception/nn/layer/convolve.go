package layer

import (
	"cmp"

	"roadstream/internal/perception/nn/onnx"
)

// Step says how a filter is applied. The zero value visits every position.
type Step struct {
	Stride, Dilation int // across rows and columns
	FrameStride      int
	Rectify          bool
	Fine             bool // stays in floating point under Int8
}

// constantKey names a constant that the graph holds once, however many maps go through its filter.
type constantKey struct {
	filter *Filter
	kind   string
}

func (g *Graph) shared(f *Filter, kind string, add func() onnx.Value) onnx.Value {
	if _, ok := g.constants[constantKey{f, kind}]; !ok {
		g.constants[constantKey{f, kind}] = add()
	}
	return g.constants[constantKey{f, kind}]
}

// Convolve applies f with same padding, in time too.
func (g *Graph) Convolve(x Maps, f *Filter, step Step) Maps {
	step.Stride, step.FrameStride = cmp.Or(step.Stride, 1), cmp.Or(step.FrameStride, 1)
	step.Dilation = cmp.Or(step.Dilation, 1)
	y := Maps{Frames: x.Frames / step.FrameStride, Channels: f.Out, Cut: x.Cut, Halvings: x.Halvings + step.Stride/2}
	if g.Precision == Int8 && !step.Fine {
		return g.convolveBytes(x, y, f, step)
	}
	x = g.Real(x)
	if !step.Fine {
		x = g.surveyed(f.Name+" in", x)
	}
	switch {
	case g.gainsByWinograd(f, step):
		y.Value, step.Rectify = g.winograd(x, f, step.Rectify), false
	case f.Frames == 1:
		y.Value = g.convolvePlane(x, f, step)
	case g.gainsInTime(x, f, step):
		y.Value = g.winogradInTime(x, f)
	default:
		taps := g.convolvePlane(x, f.Stacked(), step)
		picks := g.TapPicks(f.Frames, x.Frames, y.Frames, func(frame, shift int) (int, bool) {
			source := frame*step.FrameStride + shift
			return source, source >= 0 && source < x.Frames
		})
		y.Value = g.unflatten(g.MatMul(picks, g.Reshape(taps, x.Frames*f.Frames, -1)), y, taps)
	}
	y = g.Declared(y)
	if step.Rectify {
		y = g.Rectified(y)
	}
	if !step.Fine {
		y = g.surveyed(f.Name, y)
	}
	return y
}

func (g *Graph) convolvePlane(x Maps, f *Filter, step Step) onnx.Value {
	if g.ForCPU && f.Side == 1 && step.Stride > 1 { // the runtime is slow to step over a large map for each filter
		every := onnx.Attrs{"kernel_shape": []int{1, 1}, "strides": []int{step.Stride, step.Stride}}
		x.Value, step.Stride = g.Op("MaxPool", every, x.Value), 1
	}
	inputs := []onnx.Value{x.Value,
		g.shared(f, "weight", func() onnx.Value { return g.Reals(f.Weight, f.Out, f.In, f.Side, f.Side) })}
	if f.Bias != nil {
		inputs = append(inputs, g.bias(f))
	}
	return g.Op("Conv", step.attributes(f), inputs...)
}

func (g *Graph) bias(f *Filter) onnx.Value {
	return g.shared(f, "bias", func() onnx.Value { return g.Reals(f.Bias, f.Out) })
}

func (s Step) attributes(f *Filter) onnx.Attrs {
	pad := f.Side / 2 * s.Dilation
	return onnx.Attrs{"strides": []int{s.Stride, s.Stride}, "dilations": []int{s.Dilation, s.Dilation},
		"pads": []int{pad, pad, pad, pad}}
}

// TapPicks is the matrix of ones and zeros that turns a row for each tap of each stored frame into
// a row for each wanted frame: one product shifts, repeats, pads and adds. Source says which stored
// frame a wanted one reads at a shift in time, if any.
func (g *Graph) TapPicks(taps, stored, wanted int, source func(frame, shift int) (int, bool)) onnx.Value {
	picks := make([]float32, wanted*stored*taps)
	for frame := range wanted {
		for tap := range taps {
			if from, ok := source(frame, tap-taps/2); ok {
				picks[(frame*stored+from)*taps+tap] = 1
			}
		}
	}
	return g.Reals(picks, wanted, stored*taps)
}
