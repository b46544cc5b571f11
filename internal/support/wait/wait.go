// Package wait has the ways of waiting for time, for a context, and for work.
package wait

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"
)

// For sleeps. If ctx ends first, it returns the cause.
func For(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(length):
		return nil
	}
}

// Bind returns a context that also ends when other does, and for the same cause.
func Bind(ctx, other context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(other, func() { cancel(context.Cause(other)) })
	return ctx, func() {
		stop()
		cancel(nil)
	}
}

// Over reports whether a signal has been given, by closing its channel.
func Over(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// Each calls do for every index below count, at most so many at once, and returns when all have.
func Each(count, atOnce int, do func(i int)) {
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i := range count {
		group.Go(func() error { do(i); return nil })
	}
	_ = group.Wait() // none fails
}
