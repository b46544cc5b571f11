package imported

import (
	"errors"
	"fmt"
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
	wanted := transformerOutputs(file)
	if wanted == nil {
		wanted = file.Outputs[:1] // some exports of YOLOv5 add each level's raw values
	}
	d = &Detector{model: file.Model(wanted...), input: in}
	size := in.sizeOr(usualSize)
	blank, err := runOnce(d.model, in.tensors(make([]float32, 3*size.X*size.Y), size))
	if err != nil {
		return nil, 0, fmt.Errorf("%w; %s", err, ports(file))
	}
	if slices.ContainsFunc(blank, func(t inference.Tensor) bool { return len(t.Shape) != 3 || t.Shape[0] != in.batch }) {
		return nil, 0, unknown(file, "its output is not a table of boxes for each picture")
	}
	if len(blank) == 2 {
		d.family, classes, ok = recogniseTransformer(file, blank[0], blank[1])
	} else {
		d.family, classes, ok = recogniseYOLO(blank[0], size)
	}
	if !ok {
		return nil, 0, unknown(file, fmt.Sprintf("its output for a picture of %d×%d, of the shape %v, is in no known layout",
			size.X, size.Y, blank[0].Shape))
	}
	return d, classes, nil
}

func runOnce(model onnx.Model, inputs []inference.Tensor) ([]inference.Tensor, error) {
	session, err := inference.Open(model, inference.Options{Device: inference.CPU})
	if err != nil {
		return nil, err
	}
	defer session.Close()
	return session.Run(inputs...)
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
		"RT-DETR or D-FINE from transformers", why, ports(file))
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
