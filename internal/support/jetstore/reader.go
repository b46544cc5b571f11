package jetstore

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"roadstream/internal/support/pack"
)

const (
	prefetchMessages = 256
	prefetchBytes    = 2 * pack.MaxBytes
	never            = 10 * 365 * 24 * time.Hour
	stalledAfter     = 3 * time.Second
)

var errLost = errors.New("a message was lost on its way from the broker")

// Reader delivers messages strictly in their stream's order. It never relies on redelivery, which
// reorders: after any error, open a new one.
type Reader struct {
	client   *Client
	stream   string
	consumer jetstream.Consumer
	messages jetstream.MessagesContext
	received uint64
	position uint64
	log      account // zero for a queue, which evicts nothing
}

// Message is one that a Reader delivered.
type Message struct {
	Data     []byte
	Header   nats.Header
	Position uint64
	Stored   time.Time
	More     bool // others are waiting behind it
	message  jetstream.Msg
}

// Ack removes a message from its queue. If that is lost, the next reader sees the message again.
func (m *Message) Ack() { _ = m.message.Ack() }

// ReadQueue reads a subject of a work queue under a name, from its oldest unacknowledged message.
func (c *Client) ReadQueue(ctx context.Context, stream, name, subject string) (*Reader, error) {
	return c.read(ctx, stream, jetstream.ConsumerConfig{
		Name: name, FilterSubject: subject, AckPolicy: jetstream.AckExplicitPolicy, AckWait: never, MaxAckPending: -1,
	})
}

// ReadLog reads a stream from a position on, or from its oldest message if that is 0. With no
// subjects, it reads them all.
func (c *Client) ReadLog(ctx context.Context, name string, from uint64, subjects []string) (*Reader, error) {
	stream, err := c.js.Stream(ctx, name) // a handle of its own, since Info writes to it
	if err != nil {
		return nil, err
	}
	first := max(stream.CachedInfo().State.FirstSeq, 1)
	log := account{stream: stream, filtered: len(subjects) > 0, next: cmp.Or(from, first)}
	log.passTo(first)
	reader, err := c.read(ctx, name, jetstream.ConsumerConfig{
		Name: "reader-" + rand.Text(), FilterSubjects: subjects, AckPolicy: jetstream.AckNonePolicy, Replicas: 1, MemoryStorage: true,
		DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: log.next,
	})
	if err != nil {
		return nil, err
	}
	log.backlog = reader.consumer.CachedInfo().NumPending > 0
	reader.log = log
	reader.resetLag()
	return reader, nil
}

func (c *Client) read(ctx context.Context, stream string, config jetstream.ConsumerConfig) (*Reader, error) {
	config.InactiveThreshold = time.Minute // so that a killed reader leaves nothing behind
	consumer, err := c.js.CreateConsumer(ctx, stream, config)
	if err != nil {
		return nil, err
	}
	expiry := 10 * time.Second
	if len(config.FilterSubjects) > 0 {
		expiry = never // the account of a filtered log relies on a request that stands while the reader is busy
	}
	messages, err := consumer.Messages(
		jetstream.PullMaxMessagesWithBytesLimit(prefetchMessages, prefetchBytes), jetstream.PullExpiry(expiry))
	if err != nil {
		return nil, err
	}
	return &Reader{client: c, stream: stream, consumer: consumer, messages: messages}, nil
}

// Next returns the next message. It returns nil if none came within patience and the broker
// confirms that there is none.
func (r *Reader) Next(ctx context.Context, patience time.Duration) (*Message, error) {
	for owedSince := (time.Time{}); ; {
		if message, err := r.Receive(ctx, patience); message != nil || err != nil {
			return message, err
		}
		switch err := r.CheckCaughtUp(ctx); {
		case !errors.Is(err, errLost):
			return nil, err
		case owedSince.IsZero():
			owedSince = time.Now()
		case time.Since(owedSince) > stalledAfter:
			return nil, err
		}
	}
}

// Receive returns the next message, or nil if none came within patience.
func (r *Reader) Receive(ctx context.Context, patience time.Duration) (*Message, error) {
	waiting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	message, err := r.messages.Next(jetstream.NextContext(waiting))
	switch {
	case err == nil:
		return r.accept(ctx, message)
	case ctx.Err() != nil, errors.Is(err, context.DeadlineExceeded), errors.Is(err, nats.ErrTimeout):
		return nil, ctx.Err()
	}
	return nil, err
}

// CheckCaughtUp fails unless the broker confirms that the reader has received every message.
func (r *Reader) CheckCaughtUp(ctx context.Context) error {
	if r.log.stream != nil {
		return r.accountForSilence(ctx)
	}
	return r.checkDelivered(ctx)
}

func (r *Reader) checkDelivered(ctx context.Context) error {
	info, err := r.consumer.Info(ctx)
	if err == nil && !r.hasAll(info) {
		return errLost
	}
	return err
}

func (r *Reader) hasAll(info *jetstream.ConsumerInfo) bool {
	return info.NumPending == 0 && info.Delivered.Consumer == r.received
}

func (r *Reader) accept(ctx context.Context, message jetstream.Msg) (*Message, error) {
	about, err := message.Metadata()
	if err != nil {
		return nil, err
	}
	if about.Sequence.Consumer != r.received+1 || about.Sequence.Stream <= r.position {
		return nil, errLost
	}
	r.received, r.position = about.Sequence.Consumer, about.Sequence.Stream
	accepted := &Message{Data: message.Data(), Header: message.Headers(), Position: r.position, Stored: about.Timestamp, More: about.NumPending > 0, message: message}
	if r.log.stream != nil {
		if err := r.accountFor(ctx, accepted); err != nil {
			return nil, err
		}
	}
	return accepted, nil
}

// Discard removes from a queue every message of the source that has been delivered so far, and then
// the reader itself. The broker checks each new reader against all that remain.
func (r *Reader) Discard(ctx context.Context) error {
	if r.position == 0 {
		return nil
	}
	own := r.consumer.CachedInfo()
	if err := r.client.Purge(ctx, r.stream, own.Config.FilterSubject, r.position); err != nil {
		return err
	}
	_ = r.client.js.DeleteConsumer(ctx, r.stream, own.Name) // or else it expires
	return nil
}

// Close stops the deliveries. The broker forgets the reader a minute later.
func (r *Reader) Close() { r.messages.Stop() }
