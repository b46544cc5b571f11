package detr

import (
	"fmt"

	"roadstream/internal/perception/model/checkpoint"
	"roadstream/internal/perception/nn/layer"
	"roadstream/internal/perception/nn/onnx"
)

// network writes DETR's graph. The weights are pinned by digest, so their names and shapes are taken on trust.
type network struct {
	*layer.Graph
	weights checkpoint.Weights
}

// build returns a model for one frame of any size. It takes the frame's bytes and its positions,
// and gives each query's logits and box. It overwrites some of the weights.
func build(weights checkpoint.Weights, options layer.Options) (onnx.Model, error) {
	n := network{layer.New("detr", options), weights}
	pixels := n.Input("pixels", onnx.Uint8, 1, "height", "width", 3)
	position := n.Input("positions", onnx.Float, "tokens", channels)

	features := n.Convolve(n.backbone(n.Pixels(pixels, 1)), n.filter("model.input_projection"), layer.Step{Fine: true})
	tokens := n.Transpose(n.Reshape(n.Float32(features.Value), channels, -1), 1, 0)
	answers := n.decoder(n.encoder(tokens, position), position)

	n.Output("logits", n.linear("class_labels_classifier", answers), onnx.Float, queries, classes)
	n.Output("boxes", n.boxHead(answers), onnx.Float, queries, 4)
	return n.Finish()
}

func (n network) boxHead(x onnx.Value) onnx.Value {
	for i := range 2 {
		x = n.Relu(n.linear(fmt.Sprint("bbox_predictor.layers.", i), x))
	}
	return n.Sigmoid(n.linear("bbox_predictor.layers.2", x))
}

func (n network) constant(name string) onnx.Value {
	return n.Floats(n.weights[name].Data, n.weights[name].Shape...)
}

func (n network) linear(name string, x onnx.Value) onnx.Value {
	return n.Op("Gemm", onnx.Attrs{"transB": 1}, x, n.constant(name+".weight"), n.constant(name+".bias"))
}
