package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"roadstream/correct"
	"roadstream/event"
	"roadstream/internal/clip/wire"
	"roadstream/internal/pipeline/bus"
	"roadstream/rules"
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
	Settings map[string]string // the flags that change events, beyond those that it names itself

	corrector *correct.Corrector
	stamp     wire.Corrector
	recipe    *wire.Recipe
}

// NewCorrector compiles the rules. The options must name them, the policy and the threshold.
func NewCorrector(ctx context.Context, options correct.Options) (*Corrector, error) {
	corrector, err := correct.NewContext(ctx, options)
	if err != nil {
		return nil, err
	}
	requirements := options.Rules
	return &Corrector{nil, corrector, wire.Corrector{
		Requirements: fmt.Sprintf("%s (%d clauses, sha256 %.12s)",
			filepath.Base(requirements.Name()), requirements.Len(), requirements.Digest()),
		Policy:    string(options.Policy),
		Threshold: options.Threshold,
		Digest:    corrector.Digest(),
	}, recipeOf(options)}, nil
}

func recipeOf(options correct.Options) *wire.Recipe {
	recipe := &wire.Recipe{Weights: options.Weights, Solver: string(options.Solver), Background: options.CorrectBackground}
	if recipe.Custom = options.Rules.Digest() != rules.Default().Digest(); recipe.Custom {
		for _, clause := range options.Rules.Clauses() { // as text, the most that are allowed would not fit in a message
			for _, literal := range clause.Literals() {
				code := byte(2 * literal.Label)
				if literal.Negated {
					code++
				}
				recipe.Clauses = append(recipe.Clauses, code)
			}
			recipe.Clauses = append(recipe.Clauses, wire.EndOfClause)
		}
	}
	return recipe
}

// correctorOf makes again the corrector that stamped a run's first clip.
func correctorOf(ctx context.Context, stamp wire.Corrector) (_ *Corrector, err error) {
	recipe := stamp.Recipe
	if recipe == nil {
		return nil, errors.New("its first clip does not give them")
	}
	options := correct.Options{
		Rules: rules.Default(), Policy: correct.Policy(stamp.Policy), Threshold: stamp.Threshold,
		Weights: recipe.Weights, Solver: correct.Solver(recipe.Solver), CorrectBackground: recipe.Background,
	}
	if recipe.Custom {
		var text strings.Builder
		for _, code := range recipe.Clauses {
			if code == wire.EndOfClause {
				text.WriteString("\n")
			} else {
				fmt.Fprint(&text, rules.Literal{Label: int(code / 2), Negated: code%2 == 1}, " ")
			}
		}
		if options.Rules, err = rules.Parse(strings.NewReader(text.String())); err != nil {
			return nil, err
		}
	}
	return NewCorrector(ctx, options)
}

// Identity implements Worker.
func (c *Corrector) Identity() string {
	return fmt.Sprintf("policy %s at %g (settings %.12s)", c.stamp.Policy, c.stamp.Threshold, c.stamp.Digest)
}

// Stamp implements Worker.
func (c *Corrector) Stamp(clip *wire.Clip) {
	clip.Corrector = c.stamp
	clip.AddSettings(c.Settings)
	if clip.Number == 0 && clip.Detector.Distances {
		clip.Corrector.Recipe = c.recipe
	}
}

// Process gives each box its least-cost admissible labels.
func (c *Corrector) Process(clip *wire.Clip) error { return c.search(context.Background(), clip) }

func (c *Corrector) search(ctx context.Context, clip *wire.Clip) error {
	for _, frame := range clip.Frames {
		for i := range frame.Seen.Boxes {
			if err := c.label(ctx, &frame.Seen.Boxes[i], len(frame.Seen.Boxes)); err != nil {
				return fmt.Errorf("%s, clip %d: %w", clip.Source, clip.Number, err)
			}
		}
	}
	return nil
}

// label corrects one of a frame's boxes, of which there are so many.
func (c *Corrector) label(ctx context.Context, box *wire.Box, boxes int) error {
	result, err := c.corrector.CorrectContext(ctx, box.Scores)
	box.Labels, box.Flipped, box.Broke = result.Labels, result.Flipped, nil
	if result.Flipped.Len() > 0 {
		box.Broke = wire.FitBroke(c.corrector.Broken(box.Scores), boxes)
	}
	return err
}
