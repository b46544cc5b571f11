package detr

import (
	"fmt"

	"roadstream/internal/perception/nn/layer"
)

const resnet = "model.backbone.conv_encoder.model."

// backbone is ResNet-50 (He et al., 2016), with each stage's stride on its 3×3 convolution.
func (n network) backbone(x layer.Maps) layer.Maps {
	stem := n.folded(resnet+"conv1", resnet+"bn1")
	x = n.Pooled(n.Convolve(x, stem, layer.Step{Stride: 2, Rectify: true, Fine: true}), 1)
	for stage, blocks := range []int{3, 4, 6, 3} {
		for block := range blocks {
			x = n.bottleneck(x, stage+1, block)
		}
	}
	return x
}

func (n network) bottleneck(x layer.Maps, stage, block int) layer.Maps {
	name := fmt.Sprintf("%slayer%d.%d.", resnet, stage, block)
	shortcut, step := x, 1
	if block == 0 {
		step = min(stage, 2)
		shortcut = n.Convolve(x, n.folded(name+"downsample.0", name+"downsample.1"), layer.Step{Stride: step})
	}
	x = n.Convolve(x, n.folded(name+"conv1", name+"bn1"), layer.Step{Rectify: true})
	x = n.Convolve(x, n.folded(name+"conv2", name+"bn2"), layer.Step{Stride: step, Rectify: true})
	x = n.Convolve(x, n.folded(name+"conv3", name+"bn3"), layer.Step{})
	return n.Sum(name+"sum", x, shortcut, true)
}

func (n network) filter(name string) *layer.Filter {
	weight := n.weights[name+".weight"]
	return &layer.Filter{
		Name: name, Out: weight.Shape[0], In: weight.Shape[1], Frames: 1, Side: weight.Shape[2],
		Weight: weight.Data, Bias: n.weights[name+".bias"].Data,
	}
}

// folded is a convolution with the batch normalisation after it.
func (n network) folded(conv, norm string) *layer.Filter {
	of := func(part string) []float32 { return n.weights[norm+"."+part].Data }
	return n.filter(conv).Fold(layer.Norm{Gain: of("weight"), Shift: of("bias"),
		Mean: of("running_mean"), Variance: of("running_var")})
}
