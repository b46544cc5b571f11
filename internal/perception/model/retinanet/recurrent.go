package retinanet

import (
	"roadstream/internal/perception/nn/layer"
	"roadstream/internal/perception/nn/onnx"
)

// A cell takes a clip's frames in turn, each as a matrix with a row for each pixel, and returns
// what stands for that frame. Frames that were trimmed have no rows.
type cell func(x onnx.Value) onnx.Value

var recurrentUnits = map[string]struct {
	name string
	take func(b *builder, prefix string, state width) cell
}{
	"RCN":    {"rcu", (*builder).rcu},
	"RCLSTM": {"clstm", (*builder).lstm},
	"RCGRU":  {"cgru", (*builder).gru},
}

// recur unrolls a cell over the frames, then normalises and rectifies.
func (b *builder) recur(x featureMaps, next cell, norm layer.Norm) featureMaps {
	if b.fault != nil {
		return x
	}
	x.Maps = b.Real(x.Maps)
	table := b.Transpose(x.Value, 0, 2, 3, 1)
	var frames []onnx.Value
	for t := range x.Frames {
		frames = append(frames, next(b.Reshape(b.Slice(table, 0, t, t+1), -1, x.Channels)))
	}
	factor, offset := norm.Affine()
	y := b.Relu(b.Add(b.Mul(b.Concat(0, frames...), b.Reals(factor, x.Channels)), b.Reals(offset, x.Channels)))
	x.Value = b.Transpose(b.Op("Reshape", nil, y, b.Shape(table, 0, 4)), 0, 3, 1, 2)
	x.Maps = b.Declared(x.Maps)
	return x
}

// rcu is the unit of Singh and Cuzzolin, "Recurrent Convolutions for Causal 3D CNNs" (ICCV Workshops 2019).
func (b *builder) rcu(prefix string, state width) cell {
	hidden := b.gates(b.filter(prefix+"conv_whh", state, state, pointwise), 1)
	var h onnx.Value
	return func(x onnx.Value) onnx.Value {
		if h != "" {
			x = b.Mul(b.Add(hidden[0](b.beside(h, x)), x), b.Reals([]float32{0.5}))
		}
		h = x
		return h
	}
}

func (b *builder) lstm(prefix string, state width) cell {
	gates := b.gates(b.matrix(prefix+"recurrent_conv", state.times(2), state.times(4)), 4)
	var h, c onnx.Value
	return func(x onnx.Value) onnx.Value {
		if h == "" {
			h = b.Sub(x, x)
			c = h
		}
		both := b.Concat(1, x, b.beside(h, x))
		input, forget, output := b.Sigmoid(gates[0](both)), b.Sigmoid(gates[1](both)), b.Sigmoid(gates[2](both))
		c = b.Add(b.Mul(forget, b.beside(c, x)), b.Mul(input, b.Tanh(gates[3](both))))
		h = b.Mul(output, b.Tanh(c))
		return b.Add(x, h)
	}
}

func (b *builder) gru(prefix string, state width) cell {
	gates := b.gates(b.matrix(prefix+"recurrent_conv_gates", state.times(2), state.times(2)), 2)
	out := b.gates(b.matrix(prefix+"recurrent_conv_out", state.times(2), state), 1)
	var h onnx.Value
	return func(x onnx.Value) onnx.Value {
		if h == "" {
			h = x
		}
		h = b.beside(h, x)
		both := b.Concat(1, x, h)
		update, reset := b.Sigmoid(gates[0](both)), b.Sigmoid(gates[1](both))
		proposal := b.Tanh(out[0](b.Concat(1, x, b.Mul(reset, h))))
		h = b.Add(h, b.Mul(update, b.Sub(proposal, h)))
		return b.Add(x, h)
	}
}

// beside leaves a state no rows where the frame has none.
func (b *builder) beside(state, frame onnx.Value) onnx.Value {
	if !b.ForCPU {
		return state
	}
	return b.Head(state, 0, b.Shape(frame, 0, 1))
}

// gates splits a pointwise filter's outputs into equal parts. Each is a product of its own, so that
// the runtime can fuse its activation into it.
func (b *builder) gates(f filter, count int) (gates []func(onnx.Value) onnx.Value) {
	if b.fault != nil {
		return nil
	}
	out := f.Out / count
	for i := range count {
		operands := []onnx.Value{b.Reals(f.Weight[i*out*f.In:][:out*f.In], out, f.In)}
		if f.Bias != nil {
			operands = append(operands, b.Reals(f.Bias[i*out:][:out], out))
		}
		gates = append(gates, func(x onnx.Value) onnx.Value {
			return b.Op("Gemm", onnx.Attrs{"transB": 1}, append([]onnx.Value{x}, operands...)...)
		})
	}
	return gates
}
