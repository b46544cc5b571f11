package sink

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"roadstream/event"
	"roadstream/internal/support/wait"
)

const (
	firstRetry = 100 * time.Millisecond
	lastRetry  = 30 * time.Second
)

// refusal is a server's answer that is not a success. Any other error is tried again.
type refusal struct {
	error
	final   bool          // trying again is of no use
	ofEvent bool          // it is of this event alone, so the next may be taken
	wait    time.Duration // the pause that the server asks for
}

// remote is what the targets share that send each event to a server, and the next only once that one
// has been taken. So there is nothing to flush, and a cursor is never ahead of the server.
type remote struct {
	Webhook
	kind string // for messages
	host string // all of the URL that may be shown
}

func (r remote) deliver(ctx context.Context, e *event.Event, send func() error) error {
	for began, pause := time.Now(), firstRetry; ; pause = min(2*pause, lastRetry) {
		err := send()
		if err == nil || ctx.Err() != nil {
			return err
		}
		refused, _ := errors.AsType[refusal](err)
		if refused.final || r.GiveUp > 0 && time.Since(began) >= r.GiveUp {
			return fmt.Errorf("the %s at %s did not take event %d of %q: %w", r.kind, r.host, e.Seq, e.Source, err)
		}
		delay := max(pause, refused.wait)
		if r.GiveUp > 0 {
			delay = min(delay, r.GiveUp-time.Since(began))
		}
		slog.Warn("a "+r.kind+" failed; trying again", "host", r.host, "in", delay.Round(time.Millisecond), "error", err)
		if err := wait.For(ctx, delay); err != nil {
			return err
		}
	}
}

func (remote) Resume([]byte) (bool, error) { return true, nil }
func (remote) Flush() error                { return nil }
func (remote) Commit() ([]byte, error)     { return nil, nil }
