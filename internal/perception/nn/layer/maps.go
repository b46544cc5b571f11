package layer

import "roadstream/internal/perception/nn/onnx"

// Rectified is max(x, 0).
func (g *Graph) Rectified(x Maps) Maps {
	x = g.Real(x)
	x.Value = g.Relu(x.Value)
	return x
}

// Sum adds maps of one shape, and rectifies the result if asked. The name identifies its range.
func (g *Graph) Sum(name string, x, y Maps, rectify bool) Maps {
	x = g.Real(x)
	x.Value = g.Add(x.Value, g.Real(y).Value)
	if g.Precision == Int8 { // the runtime fuses all this into one sum of bytes, whose range clips at zero
		return g.quantised(name, x)
	}
	if rectify {
		x = g.Rectified(x)
	}
	return g.surveyed(name, x)
}

// Joined has the channels of x, then those of y.
func (g *Graph) Joined(x, y Maps) Maps {
	x = g.Real(x)
	x.Value, x.Channels = g.Concat(1, x.Value, g.Real(y).Value), x.Channels+y.Channels
	return g.Declared(x)
}

// Pooled is the max over 3×3 windows, at a stride of 2.
func (g *Graph) Pooled(x Maps, pad int) Maps {
	window := onnx.Attrs{"kernel_shape": []int{3, 3}, "strides": []int{2, 2}, "pads": []int{pad, pad, pad, pad}}
	x.Value = g.Op("MaxPool", window, x.Value)
	x.Halvings++
	return g.Declared(x)
}

// Doubled repeats each row and column.
func (g *Graph) Doubled(x Maps) Maps {
	nearest := onnx.Attrs{"mode": "nearest", "nearest_mode": "floor", "coordinate_transformation_mode": "asymmetric"}
	x.Value = g.Op("Resize", nearest, x.Value, "", g.Floats([]float32{1, 1, 2, 2}, 4))
	x.Halvings--
	return g.Declared(x)
}

// Picked has the listed frames of x.
func (g *Graph) Picked(x Maps, frames ...int) Maps {
	x.Value, x.Frames = g.Gather(x.Value, 0, g.List(frames...)), len(frames)
	return g.Declared(x)
}

// First has the first frames of x. Their count is a list of one number.
func (g *Graph) First(x Maps, count onnx.Value) Maps {
	x.Value, x.Cut = g.Head(x.Value, 0, count), true
	return g.Declared(x)
}

// MaxOfPairs halves the number of frames.
func (g *Graph) MaxOfPairs(x Maps) Maps {
	half := x
	half.Frames /= 2
	if x.quantiser != nil {
		half.Value = g.fromTimeline(g.Op("MaxPool", onnx.Attrs{"kernel_shape": []int{2, 1}, "strides": []int{2, 1}},
			g.timeline(x)), half, x.Value)
		return half
	}
	greater := g.Op("ReduceMax", onnx.Attrs{"axes": []int{1}}, g.Reshape(x.Value, half.Frames, 2, -1))
	half.Value = g.unflatten(greater, half, x.Value)
	return g.Declared(half)
}

// unflatten gives flat the frames and channels of x, and the rows and columns of sized.
func (g *Graph) unflatten(flat onnx.Value, x Maps, sized onnx.Value) onnx.Value {
	return g.Op("Reshape", nil, flat, g.Concat(0, g.List(x.Frames, x.Channels), g.Shape(sized, 2, 4)))
}

// timeline sees x as one picture, with a row for each frame. The runtime keeps bytes with their
// channels last, so for them this moves nothing.
func (g *Graph) timeline(x Maps) onnx.Value {
	return g.Transpose(g.Reshape(g.Transpose(x.Value, 0, 2, 3, 1), 1, x.Frames, -1, x.Channels), 0, 3, 1, 2)
}

func (g *Graph) fromTimeline(line onnx.Value, x Maps, sized onnx.Value) onnx.Value {
	shape := g.Concat(0, g.List(x.Frames), g.Shape(g.Transpose(sized, 0, 2, 3, 1), 1, 3), g.List(x.Channels))
	return g.Transpose(g.Op("Reshape", nil, g.Transpose(line, 0, 2, 3, 1), shape), 0, 3, 1, 2)
}
