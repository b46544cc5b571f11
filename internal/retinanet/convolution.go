package retinanet

import "roadstream/internal/onnx"

// kernel is a filter as constants of the graph, which several maps may share.
// A filter that spans frames has its 2D taps stacked along the output channels.
type kernel struct {
	extent
	out          width
	weight, bias onnx.Value
}

func (b *builder) kernel(f filter) kernel {
	k := kernel{extent: f.extent, out: f.out}
	if b.fault != nil {
		return k
	}
	f = f.stacked()
	k.weight = b.Floats(f.weight, f.out.channels, f.in.channels, f.side, f.side)
	if f.bias != nil {
		k.bias = b.Floats(f.bias, f.out.channels)
	}
	return k
}

// stacked returns the 2D filter that computes all of f's taps. The bias goes
// with the middle one, the only tap that never falls outside the clip.
func (f filter) stacked() filter {
	if f.frames == 1 {
		return f
	}
	flat := filter{extent: extent{1, f.side}, in: f.in, out: width{channels: f.frames * f.out.channels}}
	flat.weight = make([]float32, 0, len(f.weight))
	area := f.side * f.side
	for tap := range f.frames {
		for at := tap * area; at < len(f.weight); at += f.frames * area {
			flat.weight = append(flat.weight, f.weight[at:at+area]...)
		}
	}
	flat.bias = make([]float32, flat.out.channels)
	copy(flat.bias[f.frames/2*f.out.channels:], f.bias)
	return flat
}

// convolve applies k with same padding, in time too.
func (b *builder) convolve(x featureMaps, k kernel, stride int) featureMaps {
	y := featureMaps{b.Conv(x.value, k.weight, k.bias, stride, k.side/2), x.frames, k.out, x.halvings + stride/2}
	if k.frames > 1 {
		y.value = b.unflatten(b.sumTaps(y.value, k.frames, x.frames, x.frames), y, y.value)
	}
	return b.declared(y)
}

// convolveClip applies k as if x's frames were repeated to fill the clip. It
// returns a row for each of the clip's frames, of channels × rows × columns.
func (b *builder) convolveClip(x featureMaps, k kernel) onnx.Value {
	return b.sumTaps(b.Conv(x.value, k.weight, k.bias, 1, k.side/2), k.frames, x.frames, clipFrames)
}

// sumTaps turns the stacked taps of the stored frames into a row for each of
// the wanted frames. One product with ones and zeros shifts, repeats, pads and adds.
func (b *builder) sumTaps(stacked onnx.Value, taps, stored, wanted int) onnx.Value {
	picks := make([]float32, wanted*stored*taps)
	for frame := range wanted {
		for tap := range taps {
			if source, ok := tapSource(frame+tap-taps/2, stored, wanted); ok {
				picks[(frame*stored+source)*taps+tap] = 1
			}
		}
	}
	return b.MatMul(b.Floats(picks, wanted, stored*taps), b.Reshape(stacked, stored*taps, -1))
}

// tapSource says which of the stored frames stands for one of the wanted, if that is within the clip.
func tapSource(frame, stored, wanted int) (int, bool) {
	return frame * stored / wanted, frame >= 0 && frame < wanted
}

// unflatten gives flat the frames and channels of x, and the rows and columns of sized.
func (b *builder) unflatten(flat onnx.Value, x featureMaps, sized onnx.Value) onnx.Value {
	return b.Op("Reshape", nil, flat, b.Concat(0, b.List(x.frames, x.width.channels), b.Shape(sized, 2, 4)))
}
