package pipeline

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"roadstream/internal/logic/words"
	"roadstream/internal/pipeline/bus"
	"roadstream/internal/support/wait"
)

const (
	// maxRepeats is how often a replay begins again without going further back than before.
	maxRepeats = 2
	// outputGrace is how long the outputs of an interrupted run have to catch up.
	outputGrace = 3 * time.Second
)

// feedUntilWhole makes passes until the outputs lack nothing that can be made again. It returns the
// sinks of the last.
func (p Pipeline) feedUntilWhole(ctx, stages context.Context, b *bus.Bus, runs, orphans []*Run) ([]*copier, error) {
	for earliest, repeats := len(runs), 0; ; {
		sinks := p.copiersOf(b, selectRuns(slices.Concat(runs, orphans)))
		if p.Inherits {
			follow := func(ctx context.Context) error { return p.followLeftOut(ctx, b, sinks) }
			if err := b.Retry(ctx, "find the servers that are left out", follow); err != nil {
				return sinks, err
			}
		}
		err := p.pass(ctx, stages, runs, sinks)
		lack, incomplete := errors.AsType[*incompleteError](err)
		if !incomplete {
			return sinks, err
		}
		from := slices.IndexFunc(runs, func(run *Run) bool { return run.name == lack.source })
		if from >= earliest {
			repeats++
		}
		earliest = min(earliest, from)
		if !p.Replace || repeats > maxRepeats || ctx.Err() != nil {
			return sinks, fmt.Errorf("%w; give the same command to make it again", lack)
		}
		slog.Warn("replaying again", "from", lack.source, "because", lack.why)
		if err := p.beginAgain(ctx, runs[from:]); err != nil {
			return sinks, err
		}
	}
}

// copiersOf chooses the mode.
func (p Pipeline) copiersOf(b *bus.Bus, runs *selection) []*copier {
	return newCopiers(b, p.Targets, runs, func(c *copier) mode {
		switch {
		case p.Archive != nil:
			return newImportSink(c, runs, p.Archive)
		case p.Replace:
			return newReplaySink(c, runs)
		}
		return newLiveSink(c, runs, p.Inherits)
	})
}

// beginAgain makes new runs. The sinks then have no cursor, so the outputs are replaced. An import takes
// out only those runs.
func (p Pipeline) beginAgain(ctx context.Context, runs []*Run) error {
	old := idsOf(runs)
	for _, run := range runs {
		if err := run.restart(ctx); err != nil {
			return err
		}
	}
	if p.Archive != nil {
		return p.Archive.Remove(ctx, old, idsOf(runs))
	}
	for i := range p.Targets {
		if err := p.Targets[i].Reopen(); err != nil {
			return err
		}
	}
	return nil
}

// pass feeds the runs from wherever they are, and returns once the sinks have written their events.
func (p Pipeline) pass(ctx, stages context.Context, runs []*Run, sinks []*copier) error {
	feeding, stopFeeding := context.WithCancel(ctx)
	defer stopFeeding()
	writing, stopWriting := context.WithCancel(stages)
	defer stopWriting()
	last, written := make(chan struct{}), make(chan error, 1)
	go func() { written <- writeAll(writing, sinks, last, func() { stopFeeding(); stopWriting() }) }()

	if !p.Replace { // without a stored cursor, the next boot would not know what an output is owed
		awaitCursors(feeding, sinks)
	}
	fed := p.feed(feeding, runs, func(ctx context.Context) error { return awaitOutputs(ctx, sinks) })
	if writing.Err() != nil {
		return errors.Join(<-written, context.Cause(stages))
	}
	if errors.Is(fed, ErrPaused) && !p.Resumable {
		fed = closeAll(stages, runs)
	}
	close(last)
	defer context.AfterFunc(ctx, func() {
		// What a camera saw is worth a longer wait, for as long as an output takes it.
		for pause := outputGrace; wait.For(writing, pause) == nil; pause = idleAfter {
			if p.Replace || !slices.ContainsFunc(sinks, (*copier).advances) {
				stopWriting()
			}
		}
	})()
	if err := <-written; err != nil || !Ended(fed) {
		return errors.Join(fed, err)
	}
	if err := p.outputsBehind(sinks); err != nil {
		return err
	}
	if errors.Is(fed, errInterrupted) { // so some runs never began
		return fed
	}
	return errors.Join(fed, checkAll(stages, sinks))
}

func awaitCursors(ctx context.Context, sinks []*copier) {
	for _, c := range sinks {
		select {
		case <-c.begun:
		case <-ctx.Done():
		}
	}
}

// outputsBehind names the outputs that were stopped before they had caught up.
func (p Pipeline) outputsBehind(sinks []*copier) error {
	var behind []string
	for _, c := range sinks {
		if !c.caughtUp {
			behind = append(behind, c.label)
		}
	}
	switch which := words.List(behind, "and"); {
	case len(behind) == 0:
		return nil
	case !p.Resumable:
		return &FailedError{"interrupted before the outputs had taken every event, so " + which + " may lack some"}
	case p.Replace:
		return fmt.Errorf("events are still owed to %s: %w", which, ErrPaused)
	default:
		return fmt.Errorf("events are still owed to %s; they are kept, and the same command sends them", which)
	}
}

var errInterrupted = &FailedError{interrupted.Detail}

func closeAll(ctx context.Context, runs []*Run) error {
	for _, run := range runs {
		if err := run.Close(ctx, interrupted); err != nil {
			return err
		}
	}
	return errInterrupted
}
