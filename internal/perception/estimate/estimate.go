// Package estimate follows the camera, the car and each tube over time, from what package scene measures in
// each clip. It gives distances, times to contact, courses, and the scores of actions and locations.
//
// Times, courses and all that is sideways need no lens: they follow from sizes and their growth. Only what lies
// along the road does, so the filters work through the lens that scene assumed, and their results are scaled.
package estimate

import (
	"bytes"
	"encoding/gob"
	"maps"
	"math"

	"roadstream/event"
	"roadstream/internal/clip/wire"
	"roadstream/internal/perception/scene"
)

// Estimator follows one source. The zero value is ready, and its exported fields are its whole state.
type Estimator struct {
	Begun    bool
	Now      float64 // the offset of the latest frame
	Camera   camera
	Car      car
	Side     side
	Reported event.Calibration
	Tracks   map[int]*track // by tube

	given wire.Camera
	view  wire.View
}

// Save returns the estimator's state, which is nil until it has had a frame.
func (e *Estimator) Save() ([]byte, error) {
	if !e.Begun {
		return nil, nil
	}
	var saved bytes.Buffer
	err := gob.NewEncoder(&saved).Encode(e)
	return saved.Bytes(), err
}

// Restore has a new estimator carry on from what Save returned.
func (e *Estimator) Restore(saved []byte) error {
	if saved == nil {
		return nil
	}
	return gob.NewDecoder(bytes.NewReader(saved)).Decode(e)
}

// forgetAfter is the seconds without a sighting after which nothing is known of how a thing moves.
const forgetAfter = 2

// Step takes the next frame, which must have a View. Its boxes then go to Revise.
func (e *Estimator) Step(frame *wire.Frame, given wire.Camera) {
	e.given, e.view = given, *frame.View
	if !e.Begun {
		*e = Estimator{Begun: true, Now: math.Inf(-1), Camera: newCamera(given), given: given, view: e.view}
	}
	dt := min(max(frame.At.Offset-e.Now, 1e-3), 2*forgetAfter)
	e.Now = frame.At.Offset
	if e.Tracks == nil {
		e.Tracks = map[int]*track{}
	}
	maps.DeleteFunc(e.Tracks, func(_ int, t *track) bool { return e.Now-t.At > forgetAfter })
	if given.Mount == wire.Forward {
		e.Camera.step(dt, &e.view, frame.At.Position)
		e.Car.step(dt, &e.view, frame.At.Position, e.Camera.zoom())
	}
}

// Ego is the car's own state, or nil if the frame has no action for it. Scores are the detector's, if it has any.
func (e *Estimator) Ego(scores []float32) *event.Ego {
	if e.given.Mount != wire.Forward {
		return EgoOf(scores)
	}
	return e.Car.ego(scores, &e.view, e.Camera.zoom())
}

// Revise fills in a box's distance, time to contact and miss, and the scores of any of the labels that it lacks. It
// reports whether it gave scores. A tube of 0 has not started, and goes by this one sighting.
func (e *Estimator) Revise(tube int, box *wire.Box, labels []int) (scored bool) {
	t := e.follow(tube, box)
	if t == nil {
		return false
	}
	e.report(t, box)
	if !box.Sighting.Growth.Known() {
		return false
	}
	if tube != 0 && e.given.Mount == wire.Forward && scene.KindOf(box.Agent()).Motor {
		e.countOncoming(t)
	}
	likelihoods := e.likelihoods(t, box)
	for _, label := range labels {
		if p, has := likelihoods[label]; has && !math.IsNaN(p) && math.IsNaN(float64(box.Scores[label])) {
			// The agent's score caps the others, or a weak box would stop being background.
			box.Scores[label], scored = min(float32(max(p, 0)), box.Scores[box.Agent()]), true
		}
	}
	return scored
}
