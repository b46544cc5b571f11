package pipeline

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"roadstream/internal/pipeline/bus"
	"roadstream/internal/support/monitor"
	"roadstream/internal/support/wait"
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

// persist starts and copies. It opens a file again for as long as it fails, and carries on from the stored cursor,
// as after a crash. A webhook has its own patience, and a pipe cannot be mended.
func (c *copier) persist(ctx context.Context, last <-chan struct{}, start func(context.Context) error) error {
	c.paced = true
	if err := start(ctx); err != nil {
		return unlessStopped(ctx, err)
	}
	err := c.copyAll(ctx, last)
	for pause := firstReopen; errors.As(err, new(outputError)) && c.target.IsFile(); pause = min(2*pause, lastReopen) {
		if ctx.Err() != nil || wait.Over(last) {
			break
		}
		c.failing.Store(true)
		slog.Error("an output has failed; trying again", "output", c.label, "in", pause, "error", err)
		select {
		case <-ctx.Done():
			return err
		case <-last:
		case <-time.After(pause):
		}
		began, failure := time.Now(), err
		err = c.reopen(ctx, last, start)
		if ctx.Err() != nil && c.failing.Load() {
			return failure
		}
		if time.Since(began) > lastReopen { // it was working, so this is a new fault
			pause = firstReopen
		}
	}
	return err
}

func (c *copier) reopen(ctx context.Context, last <-chan struct{}, start func(context.Context) error) error {
	if err := c.target.Reopen(); err != nil {
		return outputFailed(err)
	}
	if err := start(ctx); err != nil {
		return err
	}
	return c.copyAll(ctx, last)
}

// watch keeps the process unready while the output fails or is stuck, and says so again and again
// of one that is stuck, until stop is called.
func (c *copier) watch() (stop func()) {
	ready := monitor.ReadyOnlyWhen(func() error {
		if c.failing.Load() || c.busyFor() >= stuckAfter {
			return errors.New("unable to write an output: " + c.label)
		}
		return nil
	})
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		for wait.For(ctx, warnAfter/2) == nil {
			if busy := c.busyFor(); busy > stuckAfter {
				slog.Warn("still waiting for an output to take what it was given", "output", c.label, "for", busy.Round(time.Second))
			}
		}
	}()
	return func() {
		cancel()
		if !c.failing.Load() {
			ready()
		}
	}
}

// advances reports whether the copier is still at work, and its output takes what it is given.
func (c *copier) advances() bool { return !c.stopped.Load() && c.busyFor() < outputGrace }

func (c *copier) busyFor() time.Duration {
	if since := c.busySince.Load(); since != nil {
		return time.Since(*since)
	}
	return 0
}
