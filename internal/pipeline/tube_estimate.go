package pipeline

import (
	"context"
	"fmt"
	"slices"

	"roadstream/event"
	"roadstream/internal/clip/geom"
	"roadstream/internal/clip/wire"
	"roadstream/internal/perception/estimate"
	"roadstream/rules"
	"roadstream/tube"
)

// link gives a frame's events. If the detector has measured the frame, the estimator revises each box once
// its tube is known, in the clip too, which goes on to any dump.
func (s *sequencer) link(ctx context.Context, frame *wire.Frame, camera wire.Camera) (events []event.Event, err error) {
	s.state.Progress.At, s.state.Position = frame.At, frame.At.Position
	s.state.Located = s.state.Located || frame.At.Position != nil
	boxes := frame.Seen.Boxes
	step := tube.Frame{
		Number: frame.At.Number, Offset: frame.At.Offset, Time: frame.At.Time, Detections: make([]tube.Detection, len(boxes)),
	}
	for i := range boxes {
		step.Detections[i] = detectionOf(&boxes[i])
	}
	ego := estimate.EgoOf(frame.Seen.Ego)
	if frame.View != nil {
		estimator, labels := &s.estimator, s.scoredLabels()
		estimator.Step(frame, camera)
		ego = estimator.Ego(frame.Seen.Ego)
		step.Revise = func(i, tube int) {
			if estimator.Revise(tube, &boxes[i], labels) && err == nil {
				err = s.correctAgain(ctx, &boxes[i], len(boxes))
			}
			step.Detections[i] = detectionOf(&boxes[i])
		}
	}
	events = s.linker.Step(step)
	last := &events[len(events)-1]
	last.Ego, last.Locked = ego, frame.Locked
	if frame.View != nil {
		if calibration := s.estimator.Calibration(); calibration != nil {
			news := event.Event{Type: event.Camera, Frame: last.Frame, Offset: last.Offset, Time: last.Time, Calibration: calibration}
			events = slices.Insert(events, 0, news)
		}
	}
	return s.place(events), err
}

func (s *sequencer) scoredLabels() (labels []int) {
	for _, name := range s.state.Detector.Labels {
		if label, known := rules.Index(name); known {
			labels = append(labels, label)
		}
	}
	return labels
}

func detectionOf(box *wire.Box) tube.Detection {
	return tube.Detection{
		Box: geom.Snap(box.Corners), Score: box.Agentness, Scores: box.Scores,
		Distance: box.Distance, TTC: box.TTC, Miss: box.Miss, Pace: box.Pace, Remaining: box.Remaining,
		Labels: box.Labels, Flipped: box.Flipped, Broke: box.Broke,
	}
}

// correctAgain labels a box whose scores have changed, as the run's correct stage would.
func (s *sequencer) correctAgain(ctx context.Context, box *wire.Box, boxes int) (err error) {
	if s.corrector == nil {
		if s.corrector, err = correctorOf(ctx, s.state.Corrector); err != nil {
			return fmt.Errorf("the run's requirements: %w", err)
		}
	}
	return s.corrector.label(ctx, box, boxes)
}
