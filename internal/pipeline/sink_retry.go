package pipeline

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"roadstream/internal/pipeline/bus"
	"roadstream/internal/support/monitor"
)

const (
	firstReopen = 250 * time.Millisecond
	lastReopen  = 30 * time.Second
	// stuckAfter is how long an output may take over one message before the process is unready.
	stuckAfter = 5 * time.Second
)

// outputError is a fault of the output, and not of the broker.
type outputError struct{ error }

func (e outputError) Unwrap() error { return e.error }

func outputFailed(err error) error {
	if err == nil {
		return nil
	}
	return bus.Fatal(outputError{err})
}

// persist opens a file again for as long as it fails, and carries on from the stored cursor, as after
// a crash. A replay should end instead, a webhook has its own patience, and a pipe cannot be mended.
func (s *Sink) persist(ctx context.Context, last <-chan struct{}) error {
	err := s.copyAll(ctx, last)
	for wait := firstReopen; errors.As(err, new(outputError)) && s.target.IsFile() && !s.replay; wait = min(2*wait, lastReopen) {
		if ctx.Err() != nil || closed(last) {
			break
		}
		s.failing.Store(true)
		slog.Error("an output has failed; trying again", "output", s.label, "in", wait, "error", err)
		select {
		case <-ctx.Done():
			return err
		case <-last:
		case <-time.After(wait):
		}
		began, failure := time.Now(), err
		err = s.reopen(ctx, last)
		if ctx.Err() != nil && s.failing.Load() {
			return failure
		}
		if time.Since(began) > lastReopen { // it was working, so this is a new fault
			wait = firstReopen
		}
	}
	return err
}

func (s *Sink) reopen(ctx context.Context, last <-chan struct{}) error {
	if err := s.load(ctx); err != nil {
		return err
	}
	if err := s.target.Reopen(); err != nil {
		return outputFailed(err)
	}
	if err := s.resume(ctx); err != nil {
		return outputFailed(err)
	}
	return s.copyAll(ctx, last)
}

// watch keeps the process unready while the output fails or is stuck, and says so again and again
// of one that is stuck, until stop is called.
func (s *Sink) watch() (stop func()) {
	ready := monitor.ReadyOnlyWhen(func() bool { return !s.failing.Load() && s.busyFor() < stuckAfter })
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		for pause(ctx, warnAfter/2) == nil {
			if busy := s.busyFor(); busy > stuckAfter {
				slog.Warn("still waiting for an output to take what it was given", "output", s.label, "for", busy.Round(time.Second))
			}
		}
	}()
	return func() {
		cancel()
		if !s.failing.Load() {
			ready()
		}
	}
}

func (s *Sink) busyFor() time.Duration {
	if since := s.busySince.Load(); since != nil {
		return time.Since(*since)
	}
	return 0
}
