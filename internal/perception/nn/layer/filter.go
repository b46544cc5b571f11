package layer

import "math"

// Filter is a convolution's weights, as Out × In × Frames × Side × Side, and its bias if it has one.
type Filter struct {
	Name                  string // identifies its ranges in a calibration
	Out, In, Frames, Side int
	Weight, Bias          []float32
}

// Row is the weights of one output channel.
func (f *Filter) Row(c int) []float32 {
	n := len(f.Weight) / f.Out
	return f.Weight[c*n : (c+1)*n]
}

// Norm is a batch normalisation with running statistics.
type Norm struct{ Gain, Shift, Mean, Variance []float32 }

// Affine returns each channel's factor and offset.
func (n Norm) Affine() (factor, offset []float32) {
	const epsilon = 1e-5
	for c, variance := range n.Variance {
		scale := float64(n.Gain[c]) / math.Sqrt(float64(variance)+epsilon)
		factor, offset = append(factor, float32(scale)), append(offset, n.Shift[c]-float32(float64(n.Mean[c])*scale))
	}
	return factor, offset
}

// Fold makes f do the normalisation that follows it too.
func (f *Filter) Fold(n Norm) *Filter {
	for c, bias := range f.Bias {
		n.Mean[c] -= bias
	}
	var factors []float32
	factors, f.Bias = n.Affine()
	for c, factor := range factors {
		row := f.Row(c)
		for i := range row {
			row[i] *= factor
		}
	}
	return f
}

// Stacked returns the 2D filter that computes all of f's taps in time, one after another along its
// output channels. The bias goes with the middle one, the only tap that never falls outside the clip.
func (f *Filter) Stacked() *Filter {
	flat := &Filter{Name: f.Name, Out: f.Frames * f.Out, In: f.In, Frames: 1, Side: f.Side}
	flat.Weight = make([]float32, 0, len(f.Weight))
	area := f.Side * f.Side
	for tap := range f.Frames {
		for at := tap * area; at < len(f.Weight); at += f.Frames * area {
			flat.Weight = append(flat.Weight, f.Weight[at:at+area]...)
		}
	}
	flat.Bias = make([]float32, flat.Out)
	copy(flat.Bias[f.Frames/2*f.Out:], f.Bias)
	return flat
}
