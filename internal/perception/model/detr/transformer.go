package detr

import (
	"fmt"
	"math"

	"roadstream/internal/perception/nn/layer"
	"roadstream/internal/perception/nn/onnx"
)

// The transformer of Carion et al., 2020, appendix A.3. Every value in it is a matrix with a row for each token.
const (
	layers       = 6
	heads        = 8
	headChannels = channels / heads
)

func (n network) encoder(x, position onnx.Value) onnx.Value {
	for i := range layers {
		name := fmt.Sprintf("model.encoder.layers.%d.", i)
		x = n.feedForward(name, n.selfAttention(name, x, position))
	}
	return x
}

// decoder starts from a constant, so the runtime works out the first self-attention once, as it loads.
func (n network) decoder(memory, position onnx.Value) onnx.Value {
	query := n.constant("model.query_position_embeddings.weight")
	keys := n.Add(memory, position)
	x := n.Floats(make([]float32, queries*channels), queries, channels)
	for i := range layers {
		name := fmt.Sprintf("model.decoder.layers.%d.", i)
		x = n.selfAttention(name, x, query)
		seen := n.attention(name+"encoder_attn.", n.Add(x, query), keys, memory)
		x = n.feedForward(name, n.layerNorm(name+"encoder_attn_layer_norm", n.Add(x, seen)))
	}
	return n.layerNorm("model.decoder.layernorm", x)
}

func (n network) selfAttention(name string, x, position onnx.Value) onnx.Value {
	placed := n.Add(x, position)
	return n.layerNorm(name+"self_attn_layer_norm", n.Add(x, n.attention(name+"self_attn.", placed, placed, x)))
}

func (n network) attention(name string, query, key, value onnx.Value) onnx.Value {
	for _, part := range []string{"q_proj.weight", "q_proj.bias"} {
		values := n.weights[name+part].Data
		for i := range values {
			values[i] *= float32(1 / math.Sqrt(headChannels))
		}
	}
	byHead := func(projection string, x onnx.Value, order ...int) onnx.Value {
		return n.Transpose(n.Reshape(n.linear(name+projection, x), -1, heads, headChannels), order...)
	}
	affinity := n.MatMul(byHead("q_proj", query, 1, 0, 2), byHead("k_proj", key, 1, 2, 0))
	mixed := n.MatMul(n.Op("Softmax", nil, affinity), byHead("v_proj", value, 1, 0, 2))
	return n.linear(name+"out_proj", n.Reshape(n.Transpose(mixed, 1, 0, 2), -1, channels))
}

func (n network) feedForward(name string, x onnx.Value) onnx.Value {
	linear := n.linear
	if n.Precision == layer.Int8 { // these are most of the transformer's work, and the least hurt by rounding
		linear = func(name string, x onnx.Value) onnx.Value {
			return n.LinearInt8(x, n.weights[name+".weight"].Data, n.weights[name+".bias"].Data)
		}
	}
	y := linear(name+"fc2", n.Relu(linear(name+"fc1", x)))
	return n.layerNorm(name+"final_layer_norm", n.Add(x, y))
}

func (n network) layerNorm(name string, x onnx.Value) onnx.Value {
	return n.Op("LayerNormalization", nil, x, n.constant(name+".weight"), n.constant(name+".bias"))
}

const (
	channels = 256 // of a token
	stride   = 32  // pixels to a token
)

func tokensAcross(pixels int) int { return (pixels + stride - 1) / stride }

// positions is the sine encoding of a grid of tokens, row by row (Carion et al., 2020, appendix A.4).
// Half of a token's channels tell its row, and half its column.
func positions(rows, columns int) []float32 {
	encoding := make([]float32, 0, rows*columns*channels)
	across := waves(columns)
	for _, row := range waves(rows) {
		for _, column := range across {
			encoding = append(append(encoding, row[:]...), column[:]...)
		}
	}
	return encoding
}

func waves(places int) [][channels / 2]float32 {
	all := make([][channels / 2]float32, places)
	for place := range all {
		angle := 2 * math.Pi * float64(place+1) / float64(places)
		for c := 0; c < channels/2; c += 2 {
			sin, cos := math.Sincos(angle / math.Pow(10000, float64(c)/(channels/2)))
			all[place][c], all[place][c+1] = float32(sin), float32(cos)
		}
	}
	return all
}
