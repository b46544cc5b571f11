package roadway

import (
	"fmt"
	"math"
	"slices"

	"roadstream/internal/perception/model/checkpoint"
	"roadstream/internal/perception/nn/layer"
	"roadstream/internal/perception/nn/onnx"
)

const (
	patchSide    = 14 // in pixels
	channels     = 384
	heads        = 6
	positionSide = 37 // of the grid that the backbone learned its positions on

	// Features is how many numbers the backbone gives for each patch.
	Features = len(taps) * channels
	// Cells is how many answers the head gives along each side of a patch.
	Cells = 4
)

// taps are the blocks, counted from 1, whose outputs the head reads.
var taps = [...]int{9, 12}

// network writes the graph. The weights are pinned by digest, so their names and shapes are taken on trust.
type network struct {
	*layer.Graph
	weights   checkpoint.Weights
	quantised bool
}

// build returns a model for a picture whose sides are whole patches. It gives each cell's probability
// of being roadway, or without a head each patch's features.
func build(backbone, head checkpoint.Weights, quantised bool) onnx.Model {
	n := network{layer.New("roadway", layer.Options{ForCPU: quantised}), backbone, quantised}
	pixels := n.Pixels(n.Input("pixels", onnx.Uint8, 1, "height", "width", 3), 1).Value
	x, grid := n.embed(pixels)
	var tapped []onnx.Value
	for block := range taps[len(taps)-1] {
		x = n.block(fmt.Sprint("encoder.layer.", block), x)
		if slices.Contains(taps[:], block+1) {
			tapped = append(tapped, n.normalise(x, n.Floats(slices.Repeat([]float32{1}, channels), channels)))
		}
	}
	x = n.Slice(n.Concat(2, tapped...), 1, 1, math.MaxInt32) // without the class token
	if head != nil {
		n.weights = head
		x = n.head(x, grid)
	}
	n.Output("output", x, onnx.Float)
	return n.Encode()
}

// embed returns the class token followed by one for each patch, and the patches' rows and columns.
func (n network) embed(pixels onnx.Value) (tokens, grid onnx.Value) {
	const projection = "embeddings.patch_embeddings.projection"
	maps := n.Op("Conv", onnx.Attrs{"strides": []int{patchSide, patchSide}}, pixels,
		n.constant(projection+".weight"), n.constant(projection+".bias"))
	positions := n.weights["embeddings.position_embeddings"].Data
	learned := n.Transpose(n.Floats(positions[channels:], 1, positionSide, positionSide, channels), 0, 3, 1, 2)
	maps = n.Add(maps, n.Op("Resize", onnx.Attrs{"mode": "linear"}, learned, "", "", n.Shape(maps, 0, 4)))
	class := n.Add(n.constant("embeddings.cls_token"), n.Floats(positions[:channels], channels))
	return n.Concat(1, class, n.Transpose(n.Reshape(maps, 1, channels, -1), 0, 2, 1)), n.Shape(maps, 2, 4)
}

func (n network) block(name string, x onnx.Value) onnx.Value {
	normal := n.normalise(x, n.constant(name+".norm1.weight"), n.constant(name+".norm1.bias"))
	var parts []onnx.Value
	for _, part := range []string{"query", "key", "value"} {
		parts = append(parts, n.linear(name+".attention.attention."+part, normal))
	}
	attended := n.Op(onnx.Microsoft+"MultiHeadAttention", onnx.Attrs{"num_heads": heads}, parts...)
	n.scale(name+".attention.output.dense", name+".layer_scale1.lambda1")
	x = n.Add(x, n.linear(name+".attention.output.dense", attended))

	normal = n.normalise(x, n.constant(name+".norm2.weight"), n.constant(name+".norm2.bias"))
	hidden := n.Op(onnx.Microsoft+"Gelu", nil, n.linear(name+".mlp.fc1", normal))
	n.scale(name+".mlp.fc2", name+".layer_scale2.lambda1")
	return n.Add(x, n.linear(name+".mlp.fc2", hidden))
}

// head narrows each patch's features, mixes them with those of its eight neighbours, and answers for each of its cells.
func (n network) head(x, grid onnx.Value) onnx.Value {
	x = n.Relu(n.Add(n.MatMul(x, n.constant("narrow.weight")), n.constant("narrow.bias")))
	x = n.Op("Reshape", nil, n.Transpose(x, 0, 2, 1), n.Concat(0, n.List(1, -1), grid))
	convolve := func(name string, x onnx.Value, pad int) onnx.Value {
		filter := n.Transpose(n.constant(name+".weight"), 3, 2, 0, 1) // from rows × columns × inputs × outputs
		return n.Op("Conv", onnx.Attrs{"pads": []int{pad, pad, pad, pad}}, x, filter, n.constant(name+".bias"))
	}
	x = convolve("answer", n.Relu(convolve("mix", x, 1)), 0)
	return n.Sigmoid(n.Op("DepthToSpace", onnx.Attrs{"blocksize": Cells}, x))
}

func (n network) constant(name string) onnx.Value {
	return n.Floats(n.weights[name].Data, n.weights[name].Shape...)
}

func (n network) normalise(x onnx.Value, scaleAndBias ...onnx.Value) onnx.Value {
	return n.Op("LayerNormalization", onnx.Attrs{"epsilon": float32(1e-6)}, append([]onnx.Value{x}, scaleAndBias...)...)
}

// scale multiplies each output of a linear layer by a factor, in the layer's own weights.
func (n network) scale(linear, factors string) {
	weight, bias := n.weights[linear+".weight"], n.weights[linear+".bias"].Data
	for out, factor := range n.weights[factors].Data {
		bias[out] *= factor
		row := weight.Data[out*weight.Shape[1]:][:weight.Shape[1]]
		for in := range row {
			row[in] *= factor
		}
	}
}

func (n network) linear(name string, x onnx.Value) onnx.Value {
	if n.quantised {
		return n.LinearInt8(x, n.weights[name+".weight"].Data, n.weights[name+".bias"].Data)
	}
	return n.Add(n.MatMul(x, n.Transpose(n.constant(name+".weight"), 1, 0)), n.constant(name+".bias"))
}
