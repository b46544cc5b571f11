package detr

import (
	"fmt"
	"math"

	"roadstream/internal/onnx"
)

const resnet = "model.backbone.conv_encoder.model."

// backbone is ResNet-50 (He et al., 2016), with each stage's stride on its 3×3 convolution.
func (n network) backbone(pixels onnx.Value) onnx.Value {
	x := n.Relu(n.convNorm(resnet+"conv1", resnet+"bn1", n.normalised(pixels), 2))
	x = n.MaxPool(x, 3, 2, 1)
	for stage, blocks := range []int{3, 4, 6, 3} {
		for block := range blocks {
			x = n.bottleneck(x, stage+1, block)
		}
	}
	return x
}

// normalised applies ImageNet's mean and deviation.
func (n network) normalised(pixels onnx.Value) onnx.Value {
	mean := n.Floats([]float32{0.485 * 255, 0.456 * 255, 0.406 * 255}, 3, 1, 1)
	gain := n.Floats([]float32{1 / (0.229 * 255), 1 / (0.224 * 255), 1 / (0.225 * 255)}, 3, 1, 1)
	return n.Mul(n.Sub(n.Cast(n.Transpose(pixels, 0, 3, 1, 2), onnx.Float), mean), gain)
}

func (n network) bottleneck(x onnx.Value, stage, block int) onnx.Value {
	name := fmt.Sprintf("%slayer%d.%d.", resnet, stage, block)
	step := 1
	if block == 0 && stage > 1 {
		step = 2
	}
	// Told that both branches have one shape, the runtime adds them inside the convolution.
	shaped := func(v onnx.Value) onnx.Value {
		return n.Declare(v, onnx.Float, 1, 128<<stage, fmt.Sprint("height", stage), fmt.Sprint("width", stage))
	}
	y := n.Relu(n.convNorm(name+"conv1", name+"bn1", x, 1))
	y = n.Relu(n.convNorm(name+"conv2", name+"bn2", y, step))
	y = shaped(n.convNorm(name+"conv3", name+"bn3", y, 1))
	if block == 0 {
		x = shaped(n.convNorm(name+"downsample.0", name+"downsample.1", x, step))
	}
	return n.Relu(n.Add(y, x))
}

// convNorm is a convolution with the batch normalisation after it folded in.
func (n network) convNorm(conv, norm string, x onnx.Value, step int) onnx.Value {
	const epsilon = 1e-5
	kernel := n.weights[conv+".weight"]
	of := func(part string) []float32 { return n.weights[norm+"."+part].Data }
	gamma, beta, mean, variance := of("weight"), of("bias"), of("running_mean"), of("running_var")

	bias := make([]float32, kernel.Shape[0])
	filter := len(kernel.Data) / len(bias)
	for c := range bias {
		gain := gamma[c] / float32(math.Sqrt(float64(variance[c])+epsilon))
		scale(kernel.Data[c*filter:][:filter], gain)
		bias[c] = beta[c] - mean[c]*gain
	}
	return n.Conv(x, n.constant(conv+".weight"), n.Floats(bias, len(bias)), step, kernel.Shape[2]/2)
}
