package retinanet

import (
	"fmt"

	"roadstream/internal/onnx"
)

var (
	pointwise = extent{1, 1}
	spatial   = extent{1, 3}
	anyWidth  = width{}
)

// resNet is the C2D or I3D backbone (Wang et al., "Non-local Neural Networks", CVPR 2018).
func (b *builder) resNet(x featureMaps) (c3, c4, c5 featureMaps) {
	x = b.relu(b.convolveNormalised(x, "backbone.conv1", "backbone.bn1", anyWidth, extent{1, 7}, 2))
	x.value = b.MaxPool(x.value, 3, 2, 0)
	x.halvings++
	x = b.layer(b.declared(x), 1)
	if b.backbone == "I3D" {
		x = b.maxOfPairs(x)
	}
	c3 = b.layer(x, 2)
	c4 = b.layer(c3, 3)
	return c3, c4, b.layer(c4, 4)
}

func (b *builder) layer(x featureMaps, number int) featureMaps {
	for i := range b.blocks()[number-1] {
		name := fmt.Sprintf("backbone.layer%d.%d.", number, i)
		shortcut, stride := x, 1
		if i == 0 {
			stride = min(number, 2)
			shortcut = b.convolveNormalised(x, name+"downsample.0", name+"downsample.1", anyWidth, pointwise, stride)
		}
		x = b.relu(b.sum(b.bottleneck(x, name, shortcut.width, stride), shortcut))
	}
	return x
}

func (b *builder) bottleneck(x featureMaps, name string, out width, stride int) featureMaps {
	first := pointwise
	if b.side(name+"conv1.weight", 2) == 3 {
		first.frames = 3
	}
	x = b.relu(b.convolveNormalised(x, name+"conv1", name+"bn1", anyWidth, first, 1))
	x = b.relu(b.convolveNormalised(x, name+"conv2", name+"bn2", anyWidth, spatial, stride))
	return b.convolveNormalised(x, name+"conv3", name+"bn3", out, pointwise, 1)
}

func (b *builder) convolveNormalised(x featureMaps, conv, norm string, out width, size extent, stride int) featureMaps {
	return b.convolve(x, b.kernel(b.normalised(b.filter(conv, x.width, out, size), norm)), stride)
}

// maxOfPairs halves the number of frames.
func (b *builder) maxOfPairs(x featureMaps) featureMaps {
	x.frames /= 2
	greater := b.Op("ReduceMax", onnx.Attrs{"axes": []int{1}}, b.Reshape(x.value, x.frames, 2, -1))
	x.value = b.unflatten(greater, x, x.value)
	return b.declared(x)
}
