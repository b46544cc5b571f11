package imported

import (
	"cmp"
	"image"
	"math"
	"slices"
	"strconv"

	"github.com/x448/float16"

	"roadstream/internal/clip/geom"
	"roadstream/internal/media/picture"
	"roadstream/internal/perception/nn/inference"
	"roadstream/internal/perception/nn/onnx"
)

// input is what a model takes: a batch of pictures as three planes each, and perhaps a mask or their sizes.
type input struct {
	ports  []onnx.Port
	batch  int
	size   image.Point // a side that is left open is 0
	stride int         // an open side must be a multiple of it
}

func isPicture(p onnx.Port) bool {
	return (p.Type == onnx.Float || p.Type == onnx.Half) && len(p.Shape) == 4 && (p.Shape[1] == 3 || p.Shape[1] == 0) &&
		p.Shape[3] != 3 // that would be a pixel's colours
}

func isMask(p onnx.Port) bool { return p.Name == "pixel_mask" && len(p.Shape) == 3 }

func isSizes(p onnx.Port) bool { return p.Name == "orig_target_sizes" && len(p.Shape) == 2 }

func inputOf(file onnx.File) (in input, ok bool) {
	pictures := slices.DeleteFunc(slices.Clone(file.Inputs), func(p onnx.Port) bool {
		return (isMask(p) || isSizes(p)) && slices.Contains([]onnx.Type{onnx.Int64, onnx.Float, onnx.Half}, p.Type)
	})
	if len(pictures) != 1 || !isPicture(pictures[0]) {
		return in, false
	}
	shape := pictures[0].Shape
	stride, _ := strconv.Atoi(file.Metadata["stride"]) // only Ultralytics states it
	in = input{file.Inputs, max(shape[0], 1), image.Pt(shape[3], shape[2]), max(stride, 32)}
	return in, picture.CheckSize(max(in.size.X, 1), max(in.size.Y, 1)) == nil
}

// sizeOr is the model's size, with its open sides taken from another.
func (in input) sizeOr(open image.Point) image.Point {
	return image.Pt(cmp.Or(in.size.X, open.X), cmp.Or(in.size.Y, open.Y))
}

// fit is how a family puts a frame into its input.
type fit int

const (
	topLeft   fit = iota // in proportion, with padding after it
	centred              // in proportion, with padding around it
	stretched            // over the whole input
	square               // stretched, to usualSize where the size is open
)

// usualSize is the one that most of these detectors are trained at.
var usualSize = image.Pt(640, 640)

// placement says where a frame lies in the model's input.
type placement struct {
	canvas  image.Point
	picture image.Rectangle
}

// longestOpenSide bounds the memory that a model of open size takes. It is the most that DETR saw in training.
const longestOpenSide = 1333

func (in input) place(frame picture.RGB, how fit) placement {
	width, height := float64(frame.Width), float64(frame.Height)
	limit := in.sizeOr(image.Pt(longestOpenSide, longestOpenSide))
	scale := min(float64(limit.X)/width, float64(limit.Y)/height)
	if in.size == (image.Point{}) {
		scale = min(scale, 1)
	}
	size := image.Pt(max(1, int(math.Round(scale*width))), max(1, int(math.Round(scale*height))))
	if how == square {
		size = usualSize
	}
	if how == square || how == stretched {
		return placement{in.sizeOr(size), image.Rectangle{Max: in.sizeOr(size)}}
	}
	canvas := in.sizeOr(size.Add(image.Pt(in.stride-1, in.stride-1)).Div(in.stride).Mul(in.stride))
	at := placement{canvas, image.Rectangle{Max: size}}
	if how == centred {
		at.picture = at.picture.Add(canvas.Sub(size).Div(2))
	}
	return at
}

// inFrame turns a box in the input's pixels into shares of the frame.
func (p placement) inFrame(b geom.Box[float32]) geom.Box[float32] {
	left, top := float32(p.picture.Min.X), float32(p.picture.Min.Y)
	width, height := float32(p.picture.Dx()), float32(p.picture.Dy())
	return geom.Box[float32]{(b.Left() - left) / width, (b.Top() - top) / height,
		(b.Right() - left) / width, (b.Bottom() - top) / height}
}

// colours is how a family wants its pixels: each plane is (byte − mean) / spread.
type colours struct {
	order        [3]int // of red, green and blue
	mean, spread [3]float32
}

var (
	bgrBytes = colours{order: [3]int{2, 1, 0}, spread: [3]float32{1, 1, 1}}
	rgbUnit  = colours{order: [3]int{0, 1, 2}, spread: [3]float32{255, 255, 255}}
	imageNet = colours{[3]int{0, 1, 2}, [3]float32{0.485 * 255, 0.456 * 255, 0.406 * 255},
		[3]float32{0.229 * 255, 0.224 * 255, 0.225 * 255}}
)

// padding is the grey that every YOLO is trained with.
const padding = 114

// planes draws a frame, which already has the size of at.picture.
func (c colours) planes(frame picture.RGB, at placement) []float32 {
	area := at.canvas.X * at.canvas.Y
	planes := make([]float32, 3*area)
	for p, channel := range c.order {
		var values [256]float32
		for level := range values {
			values[level] = (float32(level) - c.mean[p]) / c.spread[p]
		}
		plane := planes[p*area:][:area]
		for i := range plane {
			plane[i] = values[padding]
		}
		for y := range frame.Height {
			from, to := frame.Pix[3*y*frame.Width:], plane[(at.picture.Min.Y+y)*at.canvas.X+at.picture.Min.X:][:frame.Width]
			for x := range to {
				to[x] = values[from[3*x+channel]]
			}
		}
	}
	return planes
}

// shapeOf is the shape that a port is fed in, for pictures of a size.
func (in input) shapeOf(port onnx.Port, size image.Point) []int {
	switch {
	case isMask(port):
		return []int{in.batch, cmp.Or(port.Shape[1], size.Y), cmp.Or(port.Shape[2], size.X)}
	case isSizes(port):
		return []int{in.batch, 2}
	}
	return []int{in.batch, 3, size.Y, size.X}
}

// tensors makes the model's inputs from one picture. A fixed batch is filled with copies of it.
func (in input) tensors(planes []float32, size image.Point) (tensors []inference.Tensor) {
	if in.batch > 1 {
		planes = slices.Repeat(planes, in.batch)
	}
	for _, port := range in.ports {
		shape, values := in.shapeOf(port, size), planes
		switch {
		case isMask(port): // no pixel is padding
			values = slices.Repeat([]float32{1}, shape[0]*shape[1]*shape[2])
		case isSizes(port): // so that the boxes are in the input's pixels
			values = slices.Repeat([]float32{float32(size.X), float32(size.Y)}, in.batch)
		}
		tensor := inference.Tensor{Shape: shape, Data: values}
		switch port.Type {
		case onnx.Half:
			tensor.Data = converted(values, float16.Fromfloat32)
		case onnx.Int64:
			tensor.Data = converted(values, func(x float32) int64 { return int64(x) })
		}
		tensors = append(tensors, tensor)
	}
	return tensors
}

func converted[T any](values []float32, convert func(float32) T) []T {
	result := make([]T, len(values))
	for i, x := range values {
		result[i] = convert(x)
	}
	return result
}
