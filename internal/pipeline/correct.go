package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"roadstream/correct"
	"roadstream/event"
	"roadstream/internal/clip/wire"
	"roadstream/internal/pipeline/bus"
)

// Correct has a worker label detections, until ctx ends or a box is too hard to correct.
func Correct(ctx context.Context, b *bus.Bus, corrector Worker) error {
	working, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if c, ok := corrector.(*Corrector); ok {
		corrector = stoppable{c, working, stop}
	}
	err := (&workerLoop{name: "correct", bus: b, from: bus.Detections, to: bus.Labelled, worker: corrector}).work(working, 1)
	return unlessStopped(ctx, cmp.Or(err, context.Cause(working)))
}

// stoppable ties a Corrector's searches to its stage: each ends the other.
type stoppable struct {
	*Corrector
	ctx  context.Context
	stop context.CancelCauseFunc
}

// Process does not fail, since trying again would not help. A stopped stage can publish
// nothing, so the clip goes back to its queue.
func (s stoppable) Process(clip *wire.Clip) error {
	if err := s.search(s.ctx, clip); err != nil {
		s.stop(err)
		clip.Abandon(event.WorkerFailed, err.Error()) // its labels are unfinished
	}
	return nil
}

// Corrector applies package correct, which deals in single boxes, to clips.
type Corrector struct {
	corrector *correct.Corrector
	stamp     wire.Corrector
}

// NewCorrector compiles the rules. The options must name them, the policy and the threshold.
func NewCorrector(ctx context.Context, options correct.Options) (*Corrector, error) {
	corrector, err := correct.NewContext(ctx, options)
	if err != nil {
		return nil, err
	}
	requirements := options.Rules
	return &Corrector{corrector, wire.Corrector{
		Requirements: fmt.Sprintf("%s (%d clauses, sha256 %.12s)",
			filepath.Base(requirements.Name()), requirements.Len(), requirements.Digest()),
		Policy:    string(options.Policy),
		Threshold: options.Threshold,
		Digest:    corrector.Digest(),
	}}, nil
}

// Identity implements Worker.
func (c *Corrector) Identity() string {
	return fmt.Sprintf("policy %s at %g (settings %.12s)", c.stamp.Policy, c.stamp.Threshold, c.stamp.Digest)
}

// Stamp implements Worker.
func (c *Corrector) Stamp(clip *wire.Clip) { clip.Corrector = c.stamp }

// Process gives each box its least-cost admissible labels.
func (c *Corrector) Process(clip *wire.Clip) error { return c.search(context.Background(), clip) }

func (c *Corrector) search(ctx context.Context, clip *wire.Clip) error {
	for _, frame := range clip.Frames {
		for i := range frame.Seen.Boxes {
			box := &frame.Seen.Boxes[i]
			result, err := c.corrector.CorrectContext(ctx, box.Scores)
			if err != nil {
				return fmt.Errorf("%s, clip %d: %w", clip.Source, clip.Number, err)
			}
			box.Labels, box.Flipped, box.Broke = result.Labels, result.Flipped, nil
			if result.Flipped.Len() > 0 {
				box.Broke = wire.FitBroke(c.corrector.Broken(box.Scores), len(frame.Seen.Boxes))
			}
		}
	}
	return nil
}
