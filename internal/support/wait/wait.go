// Package wait has the ways of waiting that a context can cut short.
package wait

import (
	"context"
	"time"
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
