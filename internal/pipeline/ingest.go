package pipeline

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"

	"roadstream/internal/logic/words"
	"roadstream/internal/pipeline/bus"
)

// ErrPaused means that a file was interrupted, and can be resumed.
var ErrPaused = errors.New("paused before the end; the same command carries on from here")

// Ingest feeds sources to the pipeline: live ones side by side, files one after another, so that
// an output of files has a repeatable order.
type Ingest struct {
	Sources  []Source
	Settings func(source string) map[string]string // optional; the flags that change its events
	Window   int                                   // how many clips a source may be ahead of tube; 0 is the default
	Progress func(source Source, frame int)        // optional; called from several goroutines
}

// Run returns when every source's last event is in the stream. One source's failure does not stop
// the others.
func (in Ingest) Run(ctx context.Context, b *bus.Bus) error {
	runs, err := in.claim(ctx, b, "")
	defer release(runs)
	if err != nil {
		return err
	}
	err = in.feed(ctx, runs, nil)
	for _, run := range runs {
		if lack, is := errors.AsType[*incompleteError](err); is && lack.source == run.name && ctx.Err() == nil {
			slog.Warn("replaying again", "from", lack.source, "because", lack.why)
			if err := run.restart(ctx); err != nil {
				return err
			}
			err = in.feed(ctx, runs, nil)
		}
	}
	if !Ended(err) {
		return err
	}
	return errors.Join(err, forget(ctx, runs, (*Run).Forget))
}

// claim comes before any feeding, so that a name in use is found at once.
func (in Ingest) claim(ctx context.Context, b *bus.Bus, settings string) ([]*Run, error) {
	var runs []*Run
	for _, source := range in.Sources {
		run, err := Claim(ctx, b, source, settings)
		if err != nil {
			return runs, err
		}
		run.settings, runs = in.settingsFor(source.Name()), append(runs, run)
	}
	return runs, nil
}

func (in Ingest) settingsFor(source string) map[string]string {
	if in.Settings == nil {
		return nil
	}
	return in.Settings(source)
}

// feed has files wait for room before each clip, unless that is nil.
func (in Ingest) feed(ctx context.Context, runs []*Run, room func(context.Context) error) error {
	errs := make([]error, len(runs))
	feed := func(i int) {
		errs[i] = runs[i].Feed(ctx, cmp.Or(in.Window, defaultWindow), func(frame int) {
			if in.Progress != nil {
				in.Progress(runs[i].source, frame)
			}
		})
	}
	var live sync.WaitGroup
	for i, run := range runs {
		if run.source.Live() {
			live.Go(func() { feed(i) })
		}
	}
	var paused error
	for i, run := range runs {
		if run.source.Live() {
			continue
		}
		run.room = room
		feed(i)
		if !Ended(errs[i]) { // the next file must wait, or this one's rest would come out after it
			if ctx.Err() != nil {
				errs[i], paused = nil, ErrPaused
			}
			break
		}
		if errs[i] != nil {
			slog.Warn("a source is incomplete; its events so far are kept", "source", run.name)
		}
	}
	live.Wait()
	for _, run := range runs {
		if run.blind > 0 {
			slog.Warn("the camera could not see the road for "+words.Duration(run.blind), "source", run.name)
		}
	}
	return errors.Join(errors.Join(errs...), paused)
}

// Ended reports whether an error from Run leaves nothing to resume: every run has had its last
// event, though some may have failed.
func Ended(err error) bool {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		return !slices.ContainsFunc(joined.Unwrap(), func(err error) bool { return !Ended(err) })
	}
	return err == nil || errors.As(err, new(*FailedError))
}

// forget goes backwards, so that after a kill the runs that start afresh come last, and keep their order.
func forget[T any](ctx context.Context, all []T, forgetOne func(T, context.Context) error) error {
	ctx, cancel := context.WithTimeoutCause(context.WithoutCancel(ctx), drainTimeout, errDrainTimeout)
	defer cancel()
	for _, one := range slices.Backward(all) {
		if err := forgetOne(one, ctx); err != nil {
			return err
		}
	}
	return nil
}

func release(runs []*Run) {
	for _, run := range runs {
		run.lease.Release()
	}
}
