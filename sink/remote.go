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
	kind    string // for messages
	host    string // all of the URL that may be shown
	refused int    // events, which were passed over
	latest  error  // why the last of them was refused
}

func (r *remote) deliver(ctx context.Context, e *event.Event, send func() error) error {
	for began, pause := time.Now(), firstRetry; ; pause = min(2*pause, lastRetry) {
		err := send()
		if err == nil || ctx.Err() != nil {
			return err
		}
		refused, _ := errors.AsType[refusal](err)
		if refused.final && refused.ofEvent {
			r.passOver(e, err)
			return nil
		}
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

// passOver reports an event that must not block those after it. Each of an incident is named, and a few of the others.
func (r *remote) passOver(e *event.Event, why error) {
	const few = 10
	r.latest = why
	if r.refused++; r.refused <= few || e.Type.OfIncident() {
		slog.Error("a "+r.kind+" has refused an event for good; going on with the next", "host", r.host, "source", e.Source,
			"run", e.Run, "seq", e.Seq, "type", e.Type, "rule", e.Rule, "error", why)
	}
}

// lacks is nil unless the server has refused some events.
func (r *remote) lacks() error {
	if r.refused == 0 {
		return nil
	}
	return fmt.Errorf("the %s at %s refused %d of the events, which are not sent again; to the last, %s",
		r.kind, r.host, r.refused, r.latest.Error())
}

func (*remote) Resume([]byte) (bool, error) { return true, nil }
func (*remote) Flush() error                { return nil }
func (*remote) Commit() ([]byte, error)     { return nil, nil }
