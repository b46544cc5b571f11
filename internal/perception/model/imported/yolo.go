package imported

import (
	"fmt"
	"image"
	"math"
	"slices"

	"roadstream/internal/clip/geom"
	"roadstream/internal/perception/model/roaduser"
	"roadstream/internal/perception/nn/inference"
	"roadstream/internal/perception/nn/onnx"
)

// pyramids are the strides that a YOLO's levels can have: the usual ones, and with P6 or P2.
var pyramids = [][]int{{8, 16, 32}, {8, 16, 32, 64}, {4, 8, 16, 32}}

// cell is a place in one level's grid.
type cell struct{ x, y, stride float32 }

// grid lists the cells in the order of a YOLO's boxes, or nil if no pyramid has so many.
func grid(size image.Point, count int) []cell {
	for _, strides := range pyramids {
		var cells []cell
		for _, stride := range strides {
			for y := range size.Y / stride {
				for x := range size.X / stride {
					cells = append(cells, cell{float32(x), float32(y), float32(stride)})
				}
			}
		}
		if len(cells) == count {
			return cells
		}
	}
	return nil
}

// recogniseYOLO tells the layouts apart by how many boxes they give, and by the range of their values.
func recogniseYOLO(_ onnx.File, blank []inference.Tensor, size image.Point) (f family, classes int, ok bool) {
	const anchors = 3 // to a cell, in YOLOv5
	t := tableOf(blank[0])
	inPixels := func(t table) bool { _, most := t.span(0); return most > float32(size.X)/2 }
	// Quantising can overshoot.
	scored := func(t table) bool { least, most := t.span(4); return least >= 0 && most <= 1.01 }
	// The overlaps are those at which each maker's own program suppresses a box.
	f = family{fit: centred, colours: rgbUnit, reader: roaduser.Reader{SameObject: 0.45}}
	switch {
	case t.columns > 5 && grid(size, t.rows) != nil:
		f.name, f.fit, f.colours, f.decode = "YOLOX", topLeft, bgrBytes, decodeWithObjectness
		if !inPixels(t) {
			f.decode = decodeRawYOLOX
		}
		least, _ := t.span(4) // YOLOv6 has this shape, but other colours. Its objectness is always 1.
		return f, t.columns - 5, scored(t) && least < 1
	case t.columns > 5 && t.rows%anchors == 0 && grid(size, t.rows/anchors) != nil:
		f.name, f.decode = "YOLOv5", decodeWithObjectness
		return f, t.columns - 5, inPixels(t) && scored(t)
	case t.rows > 4 && grid(size, t.columns) != nil:
		f.name, f.decode, f.reader.SameObject = "YOLOv8 or later", decodeColumns, 0.7
		t = t.transposed()
		return f, t.columns - 4, inPixels(t) && scored(t)
	case t.columns == 6:
		f.name, f.decode, f.reader.SameObject = "YOLO with its own suppression", decodeSuppressed, 0.7
		_, right := t.span(2)
		inShares := right > 0 && right <= 1 // as from Ultralytics' RT-DETR, whose boxes are not corners
		return f, 0, scored(t) && !inShares
	}
	return f, 0, false
}

// weakest is the score below which a YOLO's boxes are clutter.
const weakest = 0.1

// appendGuess adds a box, in the input's pixels, unless it is clutter. It rescales the odds, so that 0.3,
// about where a YOLO's makers show a box, becomes the one half at which a label is predicted.
func appendGuess(guesses []roaduser.Guess, guess roaduser.Guess, objectness float32, at placement) []roaduser.Guess {
	const shown = 0.3
	guess.Scores[roaduser.Other] = 0
	if objectness*slices.Max(guess.Scores[:]) < weakest {
		return guesses
	}
	for class, score := range guess.Scores {
		p := min(objectness*score, 1)
		guess.Scores[class] = p * (1 - shown) / (p*(1-shown) + (1-p)*shown)
	}
	guess.Box = at.inFrame(guess.Box)
	return append(guesses, guess)
}

func centreAndSize(row []float32) geom.Box[float32] {
	return geom.FromCentre(row[0], row[1], row[2], row[3])
}

// decodeWithObjectness reads rows of centre, size, objectness and each class's score.
func decodeWithObjectness(outputs []inference.Tensor, at placement,
	reader roaduser.Reader) (guesses []roaduser.Guess, _ error) {
	t := tableOf(outputs[0])
	for i := range t.rows {
		if row := t.row(i); row[4] >= weakest {
			guesses = appendGuess(guesses, reader.Guess(centreAndSize(row), row[5:]), row[4], at)
		}
	}
	return guesses, nil
}

// decodeRawYOLOX reads the same rows, but with each box relative to its cell (Ge et al., 2021).
func decodeRawYOLOX(outputs []inference.Tensor, at placement, reader roaduser.Reader) ([]roaduser.Guess, error) {
	t := tableOf(outputs[0])
	cells := grid(at.canvas, t.rows)
	if cells == nil {
		return nil, fmt.Errorf("%d boxes fit no grid of YOLOX at %d×%d", t.rows, at.canvas.X, at.canvas.Y)
	}
	for i, c := range cells {
		row := t.row(i)
		row[0], row[1] = (row[0]+c.x)*c.stride, (row[1]+c.y)*c.stride
		row[2], row[3] = exp(row[2])*c.stride, exp(row[3])*c.stride
	}
	return decodeWithObjectness(outputs, at, reader)
}

// decodeColumns reads columns of centre, size and each class's score.
func decodeColumns(outputs []inference.Tensor, at placement,
	reader roaduser.Reader) (guesses []roaduser.Guess, _ error) {
	t := tableOf(outputs[0]).transposed()
	for i := range t.rows {
		row := t.row(i)
		guesses = appendGuess(guesses, reader.Guess(centreAndSize(row), row[4:]), 1, at)
	}
	return guesses, nil
}

// decodeSuppressed reads rows of corners, score and class.
func decodeSuppressed(outputs []inference.Tensor, at placement,
	reader roaduser.Reader) (guesses []roaduser.Guess, _ error) {
	t := tableOf(outputs[0])
	for i := range t.rows {
		row := t.row(i)
		if row[4] < weakest {
			continue
		}
		class, err := classNumbered(row[5], reader)
		if err != nil {
			return nil, err
		}
		guess := roaduser.Guess{Box: geom.Box[float32](row)}
		guess.Scores[class] = row[4]
		guesses = appendGuess(guesses, guess, 1, at)
	}
	return guesses, nil
}

func classNumbered(number float32, reader roaduser.Reader) (roaduser.Class, error) {
	i := int(math.Round(float64(number)))
	if i < 0 || i >= len(reader.Classes) {
		return 0, fmt.Errorf("the model found class %d, but there are names for 0 to %d: give them all with --classes",
			i, len(reader.Classes)-1)
	}
	return reader.Classes[i], nil
}

func exp(x float32) float32 { return float32(math.Exp(float64(x))) }
