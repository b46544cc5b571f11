package jetstore

import (
	"context"

	"github.com/nats-io/nats.go/jetstream"
)

// account follows a reader through a log, and counts the positions that were gone when it came to them.
//
// The broker passes over an evicted message without a word, just as it does over one that a filter
// holds back. With no filter, every position passed over is therefore a loss. With one, only those
// before the stream's first can be, since retention evicts the oldest, and only if the reader lagged.
type account struct {
	stream   jetstream.Stream
	filtered bool
	next     uint64 // the first position not accounted for
	evicted  uint64
	cleared  uint64 // the broker had passed this position while it still kept all that was unread
	lag      lag
	backlog  bool // messages were waiting to be sent, and may be evicted first
}

// lag is what a reader has received since it last had every message. While that is little, its request for
// more still stands at the broker, which sends each message as it is stored, before it can be evicted.
type lag struct {
	messages, bytes int
	reconnects      uint64
}

// share reaches 1 well before the request can be used up, since that is renewed when half of it is left.
func (l lag) share() float64 {
	return 4 * max(float64(l.messages)/prefetchMessages, float64(l.bytes)/prefetchBytes)
}

func (r *Reader) reconnects() uint64 { return r.client.js.Conn().Stats().Reconnects }

func (r *Reader) resetLag() { r.log.lag = lag{reconnects: r.reconnects()} }

func (r *Reader) lagged() bool {
	return r.log.backlog || r.log.lag.share() >= 1 || r.log.lag.reconnects != r.reconnects()
}

// Evicted returns how many positions of a log were gone before the reader came to them, since the
// last call. Ask after each Next, whether or not it gave a message: they lie before that message.
//
// With no subjects, the count is exact. With subjects it is an upper bound, because nothing says
// whose an evicted message was.
func (r *Reader) Evicted() uint64 {
	evicted := r.log.evicted
	r.log.evicted = 0
	return evicted
}

// Position returns where a later reader of the log should begin. It is past all that Evicted has
// counted, and on an idle log it is past what the subjects held back, whose expiry is then no loss.
func (r *Reader) Position() uint64 { return r.log.next }

// passTo counts what lies before a position as evicted.
func (a *account) passTo(position uint64) {
	if position > a.next {
		a.evicted += position - a.next
		a.next = position
	}
}

// accountFor explains the positions between the last message and this one.
func (r *Reader) accountFor(ctx context.Context, message *Message) error {
	a := &r.log
	a.lag.messages++
	a.lag.bytes += len(message.Data)
	switch {
	case !a.filtered:
		a.passTo(message.Position)
	case r.lagged() && message.Position > max(a.next, a.cleared):
		if err := r.accountForJump(ctx, message.Position); err != nil {
			return err
		}
	case !r.lagged() && a.lag.share() > 0.5 && !message.More && r.checkDelivered(ctx) == nil:
		r.resetLag()
	}
	a.next, a.backlog = message.Position+1, message.More
	return nil
}

// accountForJump asks the broker, which costs two requests. Its answer often clears the messages behind this one too.
func (r *Reader) accountForJump(ctx context.Context, to uint64) error {
	a := &r.log
	progress, err := r.consumer.Info(ctx)
	if err != nil {
		return err
	}
	kept, err := a.stream.Info(ctx)
	if err != nil {
		return err
	}
	if kept.State.FirstSeq <= a.next {
		a.cleared = progress.Delivered.Stream
	}
	a.passTo(min(kept.State.FirstSeq, to))
	if r.hasAll(progress) && kept.State.FirstSeq <= to+1 {
		r.resetLag()
	}
	return nil
}

// accountForSilence explains the positions after the last message, if the reader has caught up.
func (r *Reader) accountForSilence(ctx context.Context) error {
	a := &r.log
	before, err := a.stream.Info(ctx)
	if err != nil {
		return err
	}
	if err := r.checkDelivered(ctx); err != nil {
		return err
	}
	end := before.State.LastSeq + 1
	if end > a.next && (!a.filtered || r.lagged()) {
		after, err := a.stream.Info(ctx)
		if err != nil {
			return err
		}
		a.passTo(min(after.State.FirstSeq, end))
	}
	if a.filtered {
		a.next = max(a.next, end)
	}
	a.backlog = false
	r.resetLag()
	return nil
}
