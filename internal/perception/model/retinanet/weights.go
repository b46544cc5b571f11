package retinanet

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"roadstream/internal/perception/model/checkpoint"
	"roadstream/internal/perception/nn/layer"
)

// weights hands out each of a checkpoint's tensors once, if it has the shape
// asked for. After the first fault it hands out only empty ones, so that the
// code that writes the graph need not check each step.
type weights struct {
	left  checkpoint.Weights
	fault error
}

// width is a number of channels, and the tensor that set it. The zero width allows any number.
type width struct {
	channels int
	setBy    string // quoted
}

func (w width) times(n int) width { return width{n * w.channels, w.setBy} }

// extent is a kernel's size: frames × side × side.
type extent struct{ frames, side int }

// filter remembers which tensor set its number of outputs.
type filter struct {
	*layer.Filter
	out width
}

func (ws *weights) failf(format string, args ...any) {
	if ws.fault == nil {
		ws.fault = fmt.Errorf(format, args...)
	}
}

func (ws *weights) hasUnder(prefix string) bool {
	for name := range ws.left {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return false
}

// side is the length of one of a tensor's axes, or 0 if there is none.
func (ws *weights) side(name string, axis int) int {
	if shape := ws.left[name].Shape; axis < len(shape) {
		return shape[axis]
	}
	return 0
}

// take removes a tensor whose first sides are the given widths, and whose others are rest.
func (ws *weights) take(name string, widths []width, rest ...int) []float32 {
	tensor, ok := ws.left[name]
	delete(ws.left, name)
	var shape []int
	var reason string
	for axis, w := range widths {
		shape = append(shape, w.channels)
		// Either of two tensors that disagree may be the wrong one.
		if w.setBy != "" && axis < len(tensor.Shape) && tensor.Shape[axis] != w.channels {
			reason = " to fit " + w.setBy
		}
	}
	shape = append(shape, rest...)
	switch {
	case !ok:
		ws.failf("tensor %q is missing", name)
	case len(tensor.Data) == 0:
		ws.failf("tensor %q is empty", name)
	case !slices.Equal(tensor.Shape, shape):
		ws.failf("tensor %q has shape %s, but should have %s%s", name, formatShape(tensor.Shape), formatShape(shape), reason)
	case slices.ContainsFunc(tensor.Data, notFinite):
		ws.failf("tensor %q holds NaN or infinity", name)
	}
	if ws.fault != nil {
		return nil
	}
	return tensor.Data
}

// filter takes a convolution, with its bias if it has one.
func (ws *weights) filter(name string, in, out width, size extent) filter {
	if out == anyWidth {
		out = width{ws.side(name+".weight", 0), strconv.Quote(name + ".weight")}
	}
	f := filter{&layer.Filter{Name: name, Out: out.channels, In: in.channels, Frames: size.frames, Side: size.side}, out}
	f.Weight = ws.take(name+".weight", []width{out, in}, size.frames, size.side, size.side)
	if _, biased := ws.left[name+".bias"]; biased {
		f.Bias = ws.take(name+".bias", []width{out})
	}
	return f
}

// matrix takes a 1×1 convolution that has no time axis, and its bias.
func (ws *weights) matrix(name string, in, out width) filter {
	weight, bias := ws.take(name+".weight", []width{out, in}, 1, 1), ws.take(name+".bias", []width{out})
	return filter{&layer.Filter{Out: out.channels, In: in.channels, Weight: weight, Bias: bias}, out}
}

// biasedFilter takes a convolution that must have a bias.
func (ws *weights) biasedFilter(name string, in, out width, size extent) filter {
	f := ws.filter(name, in, out, size)
	if f.Bias == nil {
		ws.failf("tensor %q is missing", name+".bias")
	}
	return f
}

func (ws *weights) norm(name string, channels width) layer.Norm {
	part := func(suffix string) []float32 { return ws.take(name+suffix, []width{channels}) }
	n := layer.Norm{Gain: part(".weight"), Shift: part(".bias"),
		Mean: part(".running_mean"), Variance: part(".running_var")}
	if slices.ContainsFunc(n.Variance, func(v float32) bool { return v < 0 }) {
		ws.failf("tensor %q holds a negative variance", name+".running_var")
	}
	return n
}

// normalised folds the batch normalisation that follows f into f's own weights.
func (ws *weights) normalised(f filter, name string) filter {
	if n := ws.norm(name, f.out); ws.fault == nil {
		f.Fold(n)
	}
	return f
}

// finish reports the first fault, counting any tensor that nothing took.
func (ws *weights) finish(ignores func(name string) bool) error {
	for _, name := range slices.Sorted(maps.Keys(ws.left)) {
		if !ignores(name) {
			ws.failf("tensor %q does not belong in this network", name)
		}
	}
	return ws.fault
}

func notFinite(x float32) bool { return !(x >= -math.MaxFloat32 && x <= math.MaxFloat32) }

func formatShape(shape []int) string { return strings.ReplaceAll(fmt.Sprint(shape), " ", "×") }
