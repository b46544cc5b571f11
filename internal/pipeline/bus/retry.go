package bus

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"roadstream/internal/support/jetstore"
	"roadstream/internal/support/wait"
)

const (
	firstPause = 25 * time.Millisecond
	lastPause  = time.Second
	// Elections and take-overs cause brief errors, which are not worth an operator's attention.
	quietFor  = 3 * time.Second
	warnEvery = 30 * time.Second
)

type fatalError struct{ error }

func (e fatalError) Unwrap() error { return e.error }

// Fatal marks an error that trying again cannot cure. It returns nil for nil.
func Fatal(err error) error {
	if err == nil {
		return nil
	}
	return fatalError{err}
}

// IsFatal reports whether Retry gives up on an error.
func IsFatal(err error) bool {
	return errors.As(err, new(fatalError)) || errors.Is(err, nats.ErrMaxPayload) || errors.Is(err, jetstore.ErrBadValue)
}

// Retry calls attempt until it succeeds, fails with a Fatal error, or ctx ends. It is the one
// place that retries and backs off. An attempt starts only while there is a connection, and its
// context ends with that connection, so it never waits for a reply that cannot come.
func (b *Bus) Retry(ctx context.Context, task string, attempt func(context.Context) error) error {
	pause, warnAt := firstPause, time.Now().Add(quietFor)
	for {
		began := time.Now()
		err := b.whileConnected(ctx, attempt)
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case IsFatal(err):
			return err
		}
		if time.Since(began) > 2*requestTimeout { // it was working, so this is a new fault
			pause, warnAt = firstPause, time.Now().Add(quietFor)
		}
		level := slog.LevelDebug
		if time.Now().After(warnAt) {
			level, warnAt = slog.LevelWarn, time.Now().Add(warnEvery)
		}
		slog.Log(ctx, level, "cannot "+task+"; trying again", "error", err)
		if errors.Is(err, jetstream.ErrStreamNotFound) || errors.Is(err, jetstream.ErrNoStreamResponse) {
			_ = b.whileConnected(ctx, b.makeStreams) // the broker may have come back empty
		}
		if err := wait.For(ctx, pause); err != nil {
			return err
		}
		pause = min(2*pause, lastPause)
	}
}

func (b *Bus) whileConnected(ctx context.Context, attempt func(context.Context) error) error {
	for !b.conn.IsConnected() {
		if b.conn.IsClosed() {
			return Fatal(errors.Join(nats.ErrConnectionClosed, b.conn.LastError()))
		}
		if err := wait.For(ctx, firstPause); err != nil {
			return err
		}
	}
	if err := checkVersion(b.conn.ConnectedServerVersion()); err != nil {
		return Fatal(err)
	}
	b.mutex.Lock()
	connection := b.connection
	b.mutex.Unlock()
	ctx, cancel := wait.Bind(ctx, connection)
	defer cancel()
	return attempt(ctx)
}
