package event

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"roadstream/internal/support/jetstore"
)

const (
	streamName = "ROAD_EVENTS"
	retryAfter = 200 * time.Millisecond
	checkAfter = 2 * time.Second // of silence
	warnEvery  = 30 * time.Second
)

// Subscription says which events to follow, and from where. The zero value is every event from now on.
type Subscription struct {
	Filter
	// FromStart begins with the oldest event that the broker keeps.
	FromStart bool
	// Durable is a name under which the broker remembers the last event handled. A later subscription
	// of that name carries on after it, and displaces any that is still running. An event counts as
	// handled once the loop's body has returned, so only the one in hand at a crash can come twice.
	// To leave an event for next time, cancel the context before leaving the loop.
	Durable string
	// OnMissed, if set, is told how many events were missed, just before the loop gets ErrMissed.
	OnMissed func(Missed)
}

// Subscribe yields events in order and without repeats, until ctx ends or conn closes for good. It
// outlasts the broker's outages for as long as conn does: see nats.MaxReconnects.
func Subscribe(ctx context.Context, conn *nats.Conn, subscription Subscription) iter.Seq2[*Event, error] {
	return func(yield func(*Event, error) bool) {
		js, err := jetstream.New(conn)
		if err == nil {
			s := subscriber{js: js, filter: subscription.Filter, onMissed: subscription.OnMissed, yield: yield}
			s.cursor = &cursor{
				store: jetstore.New(js), fromStart: subscription.FromStart,
				durable: subscription.Durable, holder: rand.Text(),
			}
			err = s.retry(ctx)
		}
		if !errors.Is(err, errLoopEnded) && ctx.Err() == nil {
			yield(nil, fmt.Errorf("subscribing to %s: %w", streamName, err))
		}
	}
}

var errLoopEnded = errors.New("the caller's loop has ended")

type subscriber struct {
	js     jetstream.JetStream
	stream jetstream.Stream
	filter Filter
	cursor *cursor
	yield  func(*Event, error) bool
	worked bool

	onMissed func(Missed)
}

// retry gives up on a broker that never worked, since that is most likely a wrong set-up.
func (s *subscriber) retry(ctx context.Context) error {
	if slices.Contains(s.filter.Sources, "") || slices.Contains(s.filter.Types, "") {
		return errors.New("the filter has an empty source or type")
	}
	var warned time.Time
	for {
		wasAway := !s.js.Conn().IsConnected()
		err := s.follow(ctx)
		switch {
		case errors.Is(err, errLoopEnded), errors.Is(err, errDisplaced):
			return err
		case s.js.Conn().IsClosed():
			return nats.ErrConnectionClosed
		case errors.Is(err, jetstream.ErrStreamNotFound): // all that is to come is new
			s.worked, s.cursor.cursorState = true, cursorState{Next: 1}
			if time.Since(warned) > warnEvery {
				warned = time.Now()
				slog.Warn("waiting for roadstream to make its stream on this broker", "stream", streamName)
			}
		case !s.worked && !wasAway:
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(retryAfter):
		}
	}
}

func (s *subscriber) follow(ctx context.Context) (err error) {
	s.stream, err = s.js.Stream(ctx, streamName)
	if err != nil {
		return err
	}
	if err := s.cursor.seek(ctx, s.stream); err != nil {
		return err
	}
	reader, err := s.cursor.store.ReadLog(ctx, streamName, s.cursor.Next, s.filter.subjects())
	if err != nil {
		return err
	}
	defer reader.Close()
	s.worked = true
	err = s.skipTo(ctx, reader.Evicted(), reader.Position(), nil)
	for err == nil && ctx.Err() == nil {
		err = s.step(ctx, reader)
	}
	return cmp.Or(err, ctx.Err())
}

// step handles one message, or one silence.
func (s *subscriber) step(ctx context.Context, reader *jetstore.Reader) error {
	message, err := reader.Receive(ctx, checkAfter)
	if err != nil {
		return err
	}
	if message == nil {
		if err := reader.CheckCaughtUp(ctx); err != nil {
			return err
		}
		if err := s.skipTo(ctx, reader.Evicted(), reader.Position(), nil); err != nil || s.cursor.Next == s.cursor.savedAt {
			return err
		}
		return s.cursor.save(ctx)
	}
	e := eventOrNil(message.Data)
	if err := s.skipTo(ctx, reader.Evicted(), message.Position, e); err != nil {
		return err
	}
	if err := s.reportMissed(ctx, Missed{Events: s.missedBefore(message, e), AtMost: s.filter.hasLabels()}); err != nil {
		return err
	}
	s.cursor.Next, s.cursor.Last, s.cursor.Stored = message.Position+1, message.Position, message.Stored
	if e != nil {
		e = s.filter.Apply(e)
	}
	if e == nil {
		return nil
	}
	return s.deliver(ctx, e, nil)
}

// skipTo moves the cursor on to a position, and tells of the events among the evicted that were wanted.
func (s *subscriber) skipTo(ctx context.Context, evicted, to uint64, next *Event) error {
	missed, err := s.missedAmong(ctx, evicted, next)
	if err != nil {
		return err
	}
	s.cursor.Next = to
	return s.reportMissed(ctx, missed)
}

// reportMissed yields ErrMissed unwrapped, since programs compare it with ==.
func (s *subscriber) reportMissed(ctx context.Context, missed Missed) error {
	if missed.Events == 0 {
		return nil
	}
	if s.onMissed != nil {
		s.onMissed(missed)
	}
	return s.deliver(ctx, nil, ErrMissed)
}

// deliver saves the cursor only after the loop's body has returned, so that a crash loses no event or ErrMissed.
func (s *subscriber) deliver(ctx context.Context, e *Event, missed error) error {
	more := s.yield(e, missed)
	if !more && ctx.Err() != nil {
		return errLoopEnded
	}
	if err := s.cursor.save(context.WithoutCancel(ctx)); more {
		return err
	}
	return errLoopEnded
}
