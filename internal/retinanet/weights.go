package retinanet

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"roadstream/internal/checkpoint"
)

// stock hands out each of a checkpoint's tensors once, if it has the shape
// asked for. After the first fault it hands out only empty ones, so that the
// code that writes the graph need not check each step.
type stock struct {
	left  checkpoint.Weights
	fault error
}

// width is a number of channels, and the tensor that set it. The zero width allows any number.
type width struct {
	channels int
	setBy    string
}

// extent is a kernel's size: frames × side × side.
type extent struct{ frames, side int }

// filter is a convolution's weights, as out × in × frames × side × side, and its bias.
type filter struct {
	extent
	in, out      width
	weight, bias []float32
}

func (s *stock) failf(format string, args ...any) {
	if s.fault == nil {
		s.fault = fmt.Errorf(format, args...)
	}
}

func (s *stock) has(name string) bool {
	_, ok := s.left[name]
	return ok
}

// side is the length of one of a tensor's axes, or 0 if there is none.
func (s *stock) side(name string, axis int) int {
	if shape := s.left[name].Shape; axis < len(shape) {
		return shape[axis]
	}
	return 0
}

// take removes a tensor whose first sides are the given widths, and whose others are rest.
func (s *stock) take(name string, widths []width, rest ...int) []float32 {
	tensor, ok := s.left[name]
	delete(s.left, name)
	var shape []int
	var reason string
	for axis, w := range widths {
		shape = append(shape, w.channels)
		// Either of two tensors that disagree may be the wrong one.
		if w.setBy != "" && axis < len(tensor.Shape) && tensor.Shape[axis] != w.channels {
			reason = fmt.Sprintf(" to fit %q", w.setBy)
		}
	}
	shape = append(shape, rest...)
	switch {
	case !ok:
		s.failf("tensor %q is missing", name)
	case len(tensor.Data) == 0:
		s.failf("tensor %q is empty", name)
	case !slices.Equal(tensor.Shape, shape):
		s.failf("tensor %q has shape %s, but should have %s%s", name, formatShape(tensor.Shape), formatShape(shape), reason)
	case slices.ContainsFunc(tensor.Data, notFinite):
		s.failf("tensor %q holds NaN or infinity", name)
	}
	if s.fault != nil {
		return nil
	}
	return tensor.Data
}

// filter takes a convolution, with its bias if it has one.
func (s *stock) filter(name string, in, out width, size extent) filter {
	if out == (width{}) {
		out = width{s.side(name+".weight", 0), name + ".weight"}
	}
	f := filter{extent: size, in: in, out: out}
	f.weight = s.take(name+".weight", []width{out, in}, size.frames, size.side, size.side)
	if s.has(name + ".bias") {
		f.bias = s.take(name+".bias", []width{out})
	}
	return f
}

// biasedFilter takes a convolution that must have a bias.
func (s *stock) biasedFilter(name string, in, out width, size extent) filter {
	f := s.filter(name, in, out, size)
	if f.bias == nil {
		s.failf("tensor %q is missing", name+".bias")
	}
	return f
}

// normalised folds the batch normalisation that follows f into f's own weights.
func (s *stock) normalised(f filter, name string) filter {
	const epsilon = 1e-5
	out := []width{f.out}
	gain, shift := s.take(name+".weight", out), s.take(name+".bias", out)
	mean, variance := s.take(name+".running_mean", out), s.take(name+".running_var", out)
	for c := range variance {
		if variance[c] < 0 {
			s.failf("tensor %q holds a negative variance", name+".running_var")
		}
		scale := float64(gain[c]) / math.Sqrt(float64(variance[c])+epsilon)
		row := f.row(c)
		for i, w := range row {
			row[i] = float32(float64(w) * scale)
		}
		if f.bias != nil {
			mean[c] -= f.bias[c]
		}
		shift[c] -= float32(float64(mean[c]) * scale)
	}
	f.bias = shift
	return f
}

// finish reports the first fault, counting any tensor that nothing took.
func (s *stock) finish() error {
	for _, name := range slices.Sorted(maps.Keys(s.left)) {
		if !unused(name) {
			s.failf("tensor %q does not belong in this network", name)
		}
	}
	return s.fault
}

// unused says whether a tensor is one that checkpoints carry and inference never reads.
func unused(name string) bool {
	return strings.HasPrefix(name, "anchors.") ||
		strings.HasPrefix(name, "backbone.ego_lateral.") ||
		strings.HasSuffix(name, ".num_batches_tracked")
}

// row is the weights of one output channel.
func (f filter) row(c int) []float32 {
	n := len(f.weight) / f.out.channels
	return f.weight[c*n : (c+1)*n]
}

func notFinite(x float32) bool { return !(x >= -math.MaxFloat32 && x <= math.MaxFloat32) }

func formatShape(shape []int) string {
	sides := make([]string, len(shape))
	for i, side := range shape {
		sides[i] = strconv.Itoa(side)
	}
	return "[" + strings.Join(sides, "×") + "]"
}
