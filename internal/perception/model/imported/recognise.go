package imported

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"slices"
	"strings"

	"roadstream/internal/perception/model/roaduser"
	"roadstream/internal/perception/nn/inference"
	"roadstream/internal/perception/nn/onnx"
)

// family is how one sort of export is fed and read.
type family struct {
	name    string
	fit     fit
	colours colours
	decode  decoder
	reader  roaduser.Reader // without its classes
}

// decoder reads the first picture's answer in a model's outputs.
type decoder func([]inference.Tensor, placement, roaduser.Reader) ([]roaduser.Guess, error)

// recognise returns a detector that lacks only its classes, and their number: 0 if the outputs do not tell.
// It runs the model, since a file may leave its outputs' shapes open, and two families may share a shape.
func recognise(file onnx.File) (d *Detector, classes int, err error) {
	if err := checkPurpose(file); err != nil {
		return nil, 0, err
	}
	in, ok := inputOf(file)
	if !ok {
		return nil, 0, unknown(file, "it does not take one picture, as floats of the shape batch×3×height×width")
	}
	wanted, identify := layoutOf(file)
	d = &Detector{model: file.Model(wanted...), input: in}
	blank, err := d.tryBlank(file)
	if err != nil {
		return nil, 0, fmt.Errorf("%w; %s", err, ports(file))
	}
	if len(blank[0].Shape) != 3 || slices.ContainsFunc(blank, func(t inference.Tensor) bool {
		return len(t.Shape) < 2 || t.Shape[0] != in.batch
	}) {
		return nil, 0, unknown(file, "its output is not a table of boxes for each picture")
	}
	size := in.sizeOr(usualSize)
	d.family, classes, ok = identify(file, blank, size)
	if !ok {
		return nil, 0, unknown(file, fmt.Sprintf("its output for a picture of %d×%d, of the shape %v, is in no known layout",
			size.X, size.Y, blank[0].Shape))
	}
	return d, classes, nil
}

// identifier tells a model's family, and its number of classes, by its answer to a blank picture of a size.
type identifier func(file onnx.File, blank []inference.Tensor, size image.Point) (f family, classes int, ok bool)

// layoutOf chooses the outputs to read, with the boxes first.
func layoutOf(file onnx.File) ([]onnx.Port, identifier) {
	if outputs := outputsNamed(file, "pred_boxes", "logits"); outputs != nil {
		return outputs, recogniseTransformer
	}
	if outputs := outputsNamed(file, "dets", "labels"); outputs != nil {
		return outputs, recogniseRFDETR
	}
	takesSizes := slices.ContainsFunc(file.Inputs, isSizes)
	if outputs := outputsNamed(file, "boxes", "scores", "labels"); outputs != nil && takesSizes {
		return outputs, recogniseRanked
	}
	return file.Outputs[:1], recogniseYOLO // some exports of YOLOv5 add each level's raw values
}

// outputsNamed returns nil if any is missing.
func outputsNamed(file onnx.File, names ...string) (outputs []onnx.Port) {
	for _, name := range names {
		i := slices.IndexFunc(file.Outputs, func(p onnx.Port) bool { return p.Name == name })
		if i < 0 {
			return nil
		}
		outputs = append(outputs, file.Outputs[i])
	}
	return outputs
}

// mostValues bounds a tensor, since a file of a few bytes can ask for any amount of memory.
// It is twice the output of YOLOv5 for 16 pictures.
const mostValues = 1 << 26

func checkShapes(shapes [][]int) error {
	for _, shape := range shapes {
		values := 1.0
		for _, side := range shape {
			values *= float64(max(side, 1))
		}
		if values > mostValues {
			return fmt.Errorf("a tensor of the shape %v is too large: the limit is %d values", shape, mostValues)
		}
	}
	return nil
}

// tryBlank runs the model on a blank picture, unless its inputs or outputs are too large.
func (d *Detector) tryBlank(file onnx.File) ([]inference.Tensor, error) {
	size := d.input.sizeOr(usualSize)
	var shapes [][]int
	for _, port := range file.Inputs {
		shapes = append(shapes, d.input.shapeOf(port, size))
	}
	for _, port := range file.Outputs {
		shapes = append(shapes, port.Shape)
	}
	if err := checkShapes(shapes); err != nil {
		return nil, err
	}
	session, err := inference.Open(d.model, inference.Options{Device: inference.CPU, Trial: true})
	if err != nil {
		return nil, err
	}
	defer session.Close()
	blank, err := session.Run(d.input.tensors(make([]float32, 3*size.X*size.Y), size)...)
	for _, output := range blank {
		shapes = append(shapes, output.Shape)
	}
	return blank, cmp.Or(err, checkShapes(shapes))
}

func checkPurpose(file onnx.File) error {
	switch task := file.Metadata["task"]; {
	case file.Producer == "roadstream" && file.Inputs[0].Name == "frames":
		return errors.New("it is a 3D-RetinaNet that `roadstream model export` wrote for other programs: " +
			"give the checkpoint that it was made from")
	case file.ExternalWeights:
		return errors.New("its weights are in another file: " +
			"save it as one file, as onnx.save(onnx.load(FILE), NEW) does in Python")
	case file.Metadata["author"] == "Ultralytics" && task != "" && task != "detect":
		return unknown(file, fmt.Sprintf("its task is %q, not \"detect\"", task))
	}
	return nil
}

func unknown(file onnx.File, why string) error {
	return fmt.Errorf("%s; %s. Use an export of YOLOX, of Ultralytics' YOLO, or of DETR, "+
		"RT-DETR, RF-DETR or D-FINE", why, ports(file))
}

func ports(file onnx.File) string {
	return fmt.Sprintf("it takes %s, and gives %s",
		strings.Join(listed(file.Inputs), ", "), strings.Join(listed(file.Outputs), ", "))
}

// table is the first picture's part of an output that has three axes.
type table struct {
	rows, columns int
	values        []float32
}

func tableOf(t inference.Tensor) table { return table{t.Shape[1], t.Shape[2], t.Floats()} }

func (t table) row(i int) []float32 { return t.values[i*t.columns:][:t.columns] }

func (t table) transposed() table {
	turned := table{t.columns, t.rows, make([]float32, t.rows*t.columns)}
	for i := range t.rows {
		for j, x := range t.row(i) {
			turned.values[j*t.rows+i] = x
		}
	}
	return turned
}

// span is the least and the greatest value in a column, or zeros if there are no rows.
func (t table) span(column int) (least, most float32) {
	for i := range t.rows {
		x := t.row(i)[column]
		if i == 0 {
			least, most = x, x
		}
		least, most = min(least, x), max(most, x)
	}
	return least, most
}
