package imported

import (
	"bytes"
	"image"
	"regexp"
	"slices"

	"roadstream/internal/clip/geom"
	"roadstream/internal/perception/model/detr"
	"roadstream/internal/perception/model/roaduser"
	"roadstream/internal/perception/nn/inference"
	"roadstream/internal/perception/nn/onnx"
)

// queryLogits returns the logits, if the outputs are a box and some logits for each query.
func queryLogits(outputs []inference.Tensor) (logits table, ok bool) {
	if len(outputs[1].Shape) != 3 {
		return logits, false
	}
	boxes, logits := tableOf(outputs[0]), tableOf(outputs[1])
	return logits, logits.columns > 0 && boxes.columns == 4 && boxes.rows == logits.rows
}

// recogniseTransformer knows the exports from transformers. It tells a softmax from sigmoids by the logits of a
// blank picture. DETR is then sure of its last class, "no object", while the others are sure of none.
func recogniseTransformer(file onnx.File, blank []inference.Tensor, _ image.Point) (f family, classes int, ok bool) {
	logits, ok := queryLogits(blank)
	if !ok {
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
	f = family{"RT-DETR or D-FINE", square, rgbUnit, decodeQueries(sigmoids), roaduser.Reader{SameObject: 0.7}}
	// The rest keep DETR's pictures, and its numbering of COCO.
	if !mentions(file, "enc_score_head") && (logits.columns == len(roaduser.COCO) || mentions(file, partsFromDETR...)) {
		f.name, f.fit, f.colours = "Conditional, Deformable or RF-DETR", stretched, imageNet
	}
	return f, logits.columns, true
}

// partsFromDETR are modules, in transformers 4 or 5, that RT-DETR and D-FINE lack.
var partsFromDETR = []string{"conv_encoder", "model.input_proj", "model/input_proj", "query_position_embeddings",
	"level_embed", "ref_point_head", "backbone.model.conv1", "backbone.model.layer1"}

// mentions looks for modules in the names of the weights and the nodes, which an export keeps in part.
func mentions(file onnx.File, modules ...string) bool {
	return slices.ContainsFunc(modules, func(module string) bool { return bytes.Contains(file.Bytes, []byte(module)) })
}

// recogniseRFDETR knows the export of Roboflow's own package.
func recogniseRFDETR(_ onnx.File, blank []inference.Tensor, _ image.Point) (f family, classes int, ok bool) {
	logits, ok := queryLogits(blank)
	f = family{"RF-DETR", square, imageNet, decodeQueries(sigmoids), roaduser.Reader{SameObject: 0.7}}
	return f, logits.columns, ok
}

var classBias = regexp.MustCompile(`_score_head(\.\d+)?\.bias$`)

// recogniseRanked knows the export of RT-DETR's and D-FINE's authors, which ranks its own boxes.
// Only a weight tells how many classes it has.
func recogniseRanked(file onnx.File, blank []inference.Tensor, _ image.Point) (f family, classes int, ok bool) {
	for name, length := range file.Weights {
		if classBias.MatchString(name) {
			classes = max(classes, length) // the encoder's head may have only one
		}
	}
	f = family{"RT-DETR or D-FINE", square, rgbUnit, decodeRanked, roaduser.Reader{SameObject: 0.7}}
	each := blank[0].Shape[:2]
	return f, classes, blank[0].Shape[2] == 4 && slices.Equal(blank[1].Shape, each) && slices.Equal(blank[2].Shape, each)
}

// decodeRanked reads each box's corners in the input's pixels, its score and its class.
func decodeRanked(outputs []inference.Tensor, at placement, reader roaduser.Reader) ([]roaduser.Guess, error) {
	boxes, scores, classes := tableOf(outputs[0]), outputs[1].Floats(), outputs[2].Floats()
	guesses := make([]roaduser.Guess, boxes.rows)
	for i := range guesses {
		class, err := classNumbered(classes[i], reader)
		if err != nil {
			return nil, err
		}
		guesses[i].Box, guesses[i].Scores[class] = at.inFrame(geom.Box[float32](boxes.row(i))), scores[i]
	}
	return guesses, nil
}

func sigmoids(logits []float32) []float32 {
	return converted(logits, func(x float32) float32 { return 1 / (1 + exp(-x)) })
}

// decodeQueries reads each query's logits, and its box as centre and size in shares of the picture.
func decodeQueries(scores func(logits []float32) []float32) decoder {
	return func(outputs []inference.Tensor, _ placement, reader roaduser.Reader) ([]roaduser.Guess, error) {
		boxes, logits := tableOf(outputs[0]), tableOf(outputs[1])
		guesses := make([]roaduser.Guess, logits.rows)
		for i := range guesses {
			guesses[i] = reader.Guess(centreAndSize(boxes.row(i)), scores(logits.row(i)))
		}
		return guesses, nil
	}
}
