package roaduser

import (
	"math"
	"slices"

	"roadstream/internal/clip/geom"
	"roadstream/internal/clip/wire"
	"roadstream/rules"
)

// Guess is one of a detector's boxes, in shares of the frame, with its score for each class.
type Guess struct {
	Box    geom.Box[float32]
	Scores [numClasses]float32
}

// Reader knows how one detector's guesses are to be taken.
type Reader struct {
	Classes []Class // the detector's, in its own order
	// Exclusive scores come from a softmax. Those of rival names add up, so that a van split evenly
	// between car and truck is still surely there. Otherwise the highest stands for them all.
	Exclusive  bool
	SameObject float32 // the IoU over which two boxes of a kind are one object
	SureCycle  float32 // the score under which a cycle may be only someone's legs
}

// Guess gathers a box's scores, which are in the order of r.Classes.
func (r Reader) Guess(box geom.Box[float32], scores []float32) Guess {
	guess := Guess{Box: box}
	for i, class := range r.Classes {
		if r.Exclusive {
			guess.Scores[class] += scores[i]
		} else {
			guess.Scores[class] = max(guess.Scores[class], scores[i])
		}
	}
	return guess
}

// Labels lists the agents that the classes can give, in model order.
func (r Reader) Labels() (labels []int) {
	for _, class := range r.Classes {
		if class != Other {
			labels = append(labels, class.Agent())
		}
	}
	slices.Sort(labels)
	return slices.Compact(labels)
}

// Detections turns one frame's guesses into ROAD's terms. aspect is the frame's width over its height.
func (r Reader) Detections(guesses []Guess, aspect float32) (found wire.Detections) {
	var objects []object
	for _, guess := range guesses {
		if o := r.likeliest(guess); o.score >= minScore && o.box.Area() > 0 {
			objects = append(objects, o)
		}
	}
	blank := slices.Repeat([]float32{float32(math.NaN())}, rules.NumLabels)
	for _, label := range r.Labels() {
		blank[label] = 0
	}
	for _, o := range r.roadUsers(objects, aspect) {
		scores := slices.Clone(blank)
		for _, class := range classesOf[o.kind] {
			scores[class.Agent()] += o.probabilities[class]
		}
		// The likeliest class gets the whole object's score. The others are at most one half, so only it is predicted.
		scores[o.class.Agent()] = o.score
		found.Boxes = append(found.Boxes, wire.Box{Corners: o.box, Agentness: o.score, Scores: scores})
	}
	return found
}
