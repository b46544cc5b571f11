package imported

import (
	"bytes"
	"slices"

	"roadstream/internal/perception/model/detr"
	"roadstream/internal/perception/model/roaduser"
	"roadstream/internal/perception/nn/inference"
	"roadstream/internal/perception/nn/onnx"
)

// transformerOutputs returns the logits and the boxes of an export from transformers, or nil.
func transformerOutputs(file onnx.File) (outputs []onnx.Port) {
	for _, name := range []string{"logits", "pred_boxes"} {
		i := slices.IndexFunc(file.Outputs, func(p onnx.Port) bool { return p.Name == name })
		if i < 0 {
			return nil
		}
		outputs = append(outputs, file.Outputs[i])
	}
	return outputs
}

// recogniseTransformer tells a softmax from sigmoids by the logits of a blank picture.
// DETR is then sure of its last class, "no object", while the others are sure of none.
func recogniseTransformer(file onnx.File, blankLogits, blankBoxes inference.Tensor) (f family, classes int, ok bool) {
	logits, boxes := tableOf(blankLogits), tableOf(blankBoxes)
	if logits.columns == 0 || boxes.columns != 4 || boxes.rows != logits.rows {
		return f, 0, false
	}
	empty := 0
	for i := range logits.rows {
		if row := logits.row(i); row[len(row)-1] > 0 && row[len(row)-1] == slices.Max(row) {
			empty++
		}
	}
	if empty > logits.rows/2 {
		return family{"DETR", stretched, imageNet, decodeQueries(detr.Probabilities), detr.Reader(nil)},
			logits.columns - 1, logits.columns > 1
	}
	f = family{"RT-DETR or D-FINE", square, rgbUnit, decodeQueries(sigmoids),
		roaduser.Reader{SameObject: 0.7}}
	// These two keep DETR's pictures, its numbering of COCO, and its name for the backbone.
	if logits.columns == len(roaduser.COCO) || bytes.Contains(file.Bytes, []byte("conv_encoder")) {
		f.name, f.fit, f.colours = "Conditional or Deformable DETR", stretched, imageNet
	}
	return f, logits.columns, true
}

func sigmoids(logits []float32) []float32 {
	return converted(logits, func(x float32) float32 { return 1 / (1 + exp(-x)) })
}

// decodeQueries reads each query's logits, and its box as centre and size in shares of the picture.
func decodeQueries(scores func(logits []float32) []float32) decoder {
	return func(outputs []inference.Tensor, _ placement, reader roaduser.Reader) ([]roaduser.Guess, error) {
		logits, boxes := tableOf(outputs[0]), tableOf(outputs[1])
		guesses := make([]roaduser.Guess, logits.rows)
		for i := range guesses {
			guesses[i] = reader.Guess(centreAndSize(boxes.row(i)), scores(logits.row(i)))
		}
		return guesses, nil
	}
}
