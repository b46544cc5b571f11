package retinanet

import (
	"fmt"

	"roadstream/internal/perception/nn/layer"
)

var (
	pointwise = extent{1, 1}
	spatial   = extent{1, 3}
	anyWidth  = width{}
)

// stage is a series of residual blocks (He et al., CVPR 2016).
type stage struct {
	name             string
	blocks           int
	stride, dilation int
	shortcutNorm     string
}

// resNet is every backbone but SlowFast. For C2D and I3D, see Wang et al., "Non-local Neural Networks" (CVPR 2018).
func (b *builder) resNet(x featureMaps) (c3, c4, c5 featureMaps) {
	if !b.looksAhead() {
		x = b.trimmed(x)
	}
	through := func(x featureMaps, number int) featureMaps {
		return b.stage(x, stage{fmt.Sprint("backbone.layer", number),
			b.blocks()[number-1], min(number, 2), 1, "downsample.1"})
	}
	x = through(b.stem(x, "backbone.", 1, 0), 1)
	if b.backbone == i3d {
		x.Maps = b.MaxOfPairs(x.Maps)
	}
	c3 = through(x, 2)
	c4 = through(c3, 3)
	return c3, c4, through(c4, 4)
}

func (b *builder) stem(x featureMaps, prefix string, frames, poolPadding int) featureMaps {
	f := b.normalised(b.filter(prefix+"conv1", x.width, anyWidth, extent{frames, 7}), prefix+"bn1")
	x = b.convolve(x, f, layer.Step{Stride: 2, Rectify: true, Fine: true})
	x.Maps = b.Pooled(x.Maps, poolPadding)
	return x
}

func (b *builder) stage(x featureMaps, s stage) featureMaps {
	for i := range s.blocks {
		name := fmt.Sprintf("%s.%d.", s.name, i)
		shortcut, middle := x, layer.Step{Dilation: s.dilation, Rectify: true}
		if i == 0 {
			middle.Stride = s.stride
			f := b.normalised(b.filter(name+"downsample.0", x.width, anyWidth, pointwise), name+s.shortcutNorm)
			shortcut = b.convolve(x, f, layer.Step{Stride: s.stride})
		}
		x = b.opening(x, name)
		x = b.convolve(x, b.normalised(b.filter(name+"conv2", x.width, anyWidth, spatial), name+"bn2"), middle)
		x = b.convolve(x, b.normalised(b.filter(name+"conv3", x.width, shortcut.width, pointwise), name+"bn3"), layer.Step{})
		x.Maps = b.Sum(name+"sum", x.Maps, shortcut.Maps, true)
	}
	return x
}

// opening is a block's first layer, where the backbones differ in how they see time.
func (b *builder) opening(x featureMaps, block string) featureMaps {
	size := pointwise
	if b.looksAhead() && b.side(block+"conv1.weight", 2) == 3 {
		size.frames = 3
	}
	f := b.filter(block+"conv1", x.width, anyWidth, size)
	if unit, ok := recurrentUnits[b.backbone]; ok && b.hasUnder(block+unit.name+".") {
		x = b.convolve(x, f, layer.Step{})
		return b.recur(x, unit.take(b, block+unit.name+".", x.width), b.norm(block+"bn1", x.width))
	}
	return b.convolve(x, b.normalised(f, block+"bn1"), layer.Step{Rectify: true})
}

const slowFastPrefix = "backbone.backbone.module."

// slowFast is the backbone of Feichtenhofer et al., "SlowFast Networks for Video Recognition" (ICCV 2019).
func (b *builder) slowFast(x featureMaps) (c3, c4, c5 featureMaps) {
	fast := b.stem(x, slowFastPrefix+"fast_", 5, 1)
	x.Maps = b.Picked(x.Maps, 0, 2, 4, 6)
	slow := b.stem(x, slowFastPrefix+"slow_", 1, 1)

	var outputs []featureMaps
	for i, s := range []stage{{stride: 1}, {stride: 2}, {stride: 2}, {stride: 1, dilation: 2}} {
		s.blocks, s.shortcutNorm = b.blocks()[i], "downsample_bn"
		lateral := b.filter(fmt.Sprint(slowFastPrefix, "Tconv", i+1), fast.width, anyWidth, extent{5, 1})
		s.name = fmt.Sprint(slowFastPrefix, "slow_res", i+1)
		slow = b.stage(b.join(slow, b.convolve(fast, lateral, layer.Step{FrameStride: 2})), s)
		s.name = fmt.Sprint(slowFastPrefix, "fast_res", i+1)
		fast = b.stage(fast, s)
		if i > 0 {
			outputs = append(outputs, b.fuse(slow, fast))
		}
	}
	return outputs[0], outputs[1], outputs[2]
}

// fuse brings the paths to one frame rate, in one of two opposite ways.
func (b *builder) fuse(slow, fast featureMaps) featureMaps {
	if b.repeatsSlow {
		slow.Maps = b.Picked(slow.Maps, 0, 0, 1, 1, 2, 2, 3, 3)
	} else {
		fast.Maps = b.MaxOfPairs(fast.Maps)
	}
	return b.trimmed(b.join(slow, fast))
}

func (b *builder) join(x, y featureMaps) featureMaps {
	both := width{x.width.channels + y.width.channels, x.width.setBy + " and " + y.width.setBy}
	return featureMaps{b.Joined(x.Maps, y.Maps), both}
}
