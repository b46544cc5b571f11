package detr

import (
	"math"
	"slices"

	"roadstream/internal/clip/geom"
	"roadstream/internal/clip/wire"
	"roadstream/internal/perception/model/roaduser"
)

// The network answers each frame with this many guesses, each a box and a logit for every class:
// COCO's by their ids, and then "no object".
const (
	queries = 100
	classes = 92
)

// noObjectWeight is the weight of the no-object class in DETR's loss (Carion et al., 2020, section 3.1).
// Training so multiplies every object's odds by ten, which Probabilities undoes.
const noObjectWeight = 0.1

// Reader reads the guesses of a DETR that has these classes.
func Reader(classes []roaduser.Class) roaduser.Reader {
	// DETR often sees a doubtful bicycle in the legs of someone walking.
	return roaduser.Reader{Classes: classes, Exclusive: true, SameObject: 0.7, SureCycle: 0.8}
}

// COCO tells neither a lorry from a van nor whom a light is for, so MedVeh and TL stand for both,
// while LarVeh and OthTL stay unscored.
var coco = Reader(roaduser.Classes(roaduser.COCO))

// toDetections reads one frame's logits, and its boxes as centre and size.
func toDetections(logits, boxes []float32, aspect float32) wire.Detections {
	guesses := make([]roaduser.Guess, len(logits)/classes)
	for query := range guesses {
		b := boxes[query*4:]
		guesses[query] = coco.Guess(geom.FromCentre(b[0], b[1], b[2], b[3]), Probabilities(logits[query*classes:][:classes]))
	}
	return coco.Detections(guesses, aspect)
}

// Probabilities is a softmax that gives the last class, which is "no object", its full weight back.
func Probabilities(logits []float32) []float32 {
	probabilities := make([]float32, len(logits))
	var total float32
	peak := slices.Max(logits)
	for c, logit := range logits {
		probabilities[c] = float32(math.Exp(float64(logit - peak)))
		if c == len(logits)-1 {
			probabilities[c] /= noObjectWeight
		}
		total += probabilities[c]
	}
	for c := range probabilities {
		probabilities[c] /= total
	}
	return probabilities
}
