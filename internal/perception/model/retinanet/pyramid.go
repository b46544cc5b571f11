package retinanet

import "roadstream/internal/perception/nn/layer"

// pyramid returns P3 to P7 (Lin et al., "Focal Loss for Dense Object Detection", ICCV 2017).
func (b *builder) pyramid(c3, c4, c5 featureMaps) []featureMaps {
	common := anyWidth // until the first layer sets it
	through := func(x featureMaps, name string, size extent, stride int) featureMaps {
		y := b.convolve(x, b.filter("backbone."+name, x.width, common, size), layer.Step{Stride: stride})
		common = y.width
		return y
	}
	l5 := through(c5, "lateral_layer1", pointwise, 1)
	l4 := b.addCoarser(through(c4, "lateral_layer2", pointwise, 1), l5)
	l3 := b.addCoarser(through(c3, "lateral_layer3", pointwise, 1), l4)
	p6 := through(c5, "conv6", spatial, 2)
	return []featureMaps{
		through(l3, "corr_layer3", spatial, 1),
		through(l4, "corr_layer2", spatial, 1),
		through(l5, "corr_layer1", spatial, 1),
		p6,
		through(featureMaps{b.Rectified(p6.Maps), p6.width}, "conv7", spatial, 2),
	}
}

// addCoarser adds coarse, enlarged, to fine. Padding the input to a multiple of 32 makes the factor
// exactly 2, except that SlowFast's last two stages have one size.
func (b *builder) addCoarser(fine, coarse featureMaps) featureMaps {
	if coarse.Halvings > fine.Halvings {
		coarse.Maps = b.Doubled(coarse.Maps)
	}
	fine.Maps = b.Sum("pyramid sum", fine.Maps, coarse.Maps, false)
	return fine
}
