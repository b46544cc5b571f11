package bus

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go"

	"roadstream/event"
	"roadstream/internal/support/pack"
)

// Signals are plain NATS messages, which are not stored and may be lost. Each only hastens what a
// look at a table would find out later.
const (
	signalPrefix = "road.signals."
	replyTimeout = 3 * time.Second
)

// Signal sends a value to whoever listens on a topic.
func (b *Bus) Signal(topic string, value any) { b.send(signalPrefix+topic, value) }

func (b *Bus) send(subject string, value any) {
	if data, err := pack.Marshal(value); err == nil {
		_ = b.conn.Publish(subject, data)
	}
}

// subscribe passes on a subject's values, and drops those that are malformed.
func subscribe[T any](b *Bus, subject string, take func(T)) (stop func(), err error) {
	subscription, err := b.conn.Subscribe(subject, func(message *nats.Msg) {
		var value T
		if pack.Unmarshal(message.Data, &value) == nil {
			take(value)
		}
	})
	return func() { _ = subscription.Unsubscribe() }, err
}

// Handle passes a topic's values to take, until stop is called.
func Handle[T any](b *Bus, topic string, take func(T)) (stop func(), err error) {
	return subscribe(b, signalPrefix+topic, take)
}

// Listen delivers a topic's values until stop is called. It drops the oldest for a slow reader.
func Listen[T any](b *Bus, topic string) (values <-chan T, stop func(), err error) {
	recent := make(chan T, 64)
	stop, err = Handle(b, topic, func(value T) {
		if len(recent) == cap(recent) {
			select {
			case <-recent:
			default:
			}
		}
		recent <- value
	})
	return recent, stop, err
}

// Reply answers with the same text to everyone who asks on a topic, until stop is called.
func (b *Bus) Reply(topic, reply string) (stop func(), err error) {
	subscription, err := b.conn.Subscribe(signalPrefix+topic, func(question *nats.Msg) {
		_ = question.Respond([]byte(reply))
	})
	return func() { _ = subscription.Unsubscribe() }, err
}

// Request returns the first reply on a topic, or "" if nobody is there. The broker knows at once when
// the process that answered is gone; one that is frozen takes a few seconds to give up on.
func (b *Bus) Request(ctx context.Context, topic string) (string, error) {
	asking, cancel := context.WithTimeout(ctx, replyTimeout)
	defer cancel()
	reply, err := b.conn.RequestWithContext(asking, signalPrefix+topic, nil)
	switch {
	case err == nil:
		return string(reply.Data), nil
	case errors.Is(err, nats.ErrNoResponders):
		return "", nil
	case ctx.Err() == nil && asking.Err() != nil:
		return "", b.conn.FlushTimeout(replyTimeout) // silence counts only if the broker itself answers
	}
	return "", err
}

const previewPrefix = "road.preview."

// Preview sends a value to whoever watches now. It is not stored, and may be lost.
func (b *Bus) Preview(source string, value any) { b.send(previewPrefix+event.Token(source), value) }

// WatchPreviews passes every source's previews to see, until stop is called.
func WatchPreviews[T any](b *Bus, see func(T)) (stop func(), err error) {
	return subscribe(b, previewPrefix+"*", see)
}
