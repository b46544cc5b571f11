package retinanet

import "roadstream/internal/onnx"

// pyramid returns P3 to P7 (Lin et al., "Focal Loss for Dense Object Detection", ICCV 2017).
func (b *builder) pyramid(c3, c4, c5 featureMaps) []featureMaps {
	common := anyWidth // until the first layer sets it
	layer := func(x featureMaps, name string, size extent, stride int) featureMaps {
		y := b.convolve(x, b.kernel(b.filter("backbone."+name, x.width, common, size)), stride)
		common = y.width
		return y
	}
	l5 := layer(c5, "lateral_layer1", pointwise, 1)
	l4 := b.addCoarser(layer(c4, "lateral_layer2", pointwise, 1), l5)
	l3 := b.addCoarser(layer(c3, "lateral_layer3", pointwise, 1), l4)
	p6 := layer(c5, "conv6", spatial, 2)
	return []featureMaps{
		layer(l3, "corr_layer3", spatial, 1),
		layer(l4, "corr_layer2", spatial, 1),
		layer(l5, "corr_layer1", spatial, 1),
		p6,
		layer(b.relu(p6), "conv7", spatial, 2),
	}
}

// addCoarser adds coarse, enlarged, to fine. Padding the input to a multiple of 32 makes the factor exactly 2.
func (b *builder) addCoarser(fine, coarse featureMaps) featureMaps {
	nearest := onnx.Attrs{"mode": "nearest", "nearest_mode": "floor", "coordinate_transformation_mode": "asymmetric"}
	coarse.value = b.Op("Resize", nearest, coarse.value, "", b.Floats([]float32{1, 1, 2, 2}, 4))
	coarse.halvings--
	return b.sum(fine, b.declared(coarse))
}
