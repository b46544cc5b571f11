package bus

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"roadstream/event"
	"roadstream/internal/support/jetstore"
)

// Stream is a JetStream stream with a subject, or a tree of them, for each source.
type Stream struct {
	name   string
	prefix string
	queue  bool // a message leaves once it is acknowledged; otherwise it is a log, kept up to a limit
	tree   bool
}

// The streams, in the order that a frame passes through them.
var (
	Clips      = Stream{name: "ROAD_CLIPS", prefix: "road.clips.", queue: true}
	Detections = Stream{name: "ROAD_DETECTIONS", prefix: "road.detections.", queue: true}
	Labelled   = Stream{name: "ROAD_LABELLED", prefix: "road.labelled.", queue: true}
	Events     = Stream{name: "ROAD_EVENTS", prefix: "road.events.", tree: true}
	// Raw has the detections in order, for dumps. It exists only once a sink has asked for it.
	Raw = Stream{name: "ROAD_RAW", prefix: "road.raw."}
)

func (s Stream) String() string { return s.name }

// Subject returns the subject, or the wildcard, that covers a source's messages.
func (s Stream) Subject(source string) string {
	if s.tree {
		return s.prefix + event.Token(source) + ".>"
	}
	return s.prefix + event.Token(source)
}

func (b *Bus) config(s Stream) jetstream.StreamConfig {
	config := jetstream.StreamConfig{Name: s.name, Subjects: []string{s.prefix + ">"}}
	if s.queue {
		// Ingest's window bounds a queue, so it needs no limit that could evict an unread clip.
		config.Retention = jetstream.WorkQueuePolicy
		if !b.opts.QueuesOnDisk && !b.clustered() {
			config.Storage = jetstream.MemoryStorage
		}
	} else {
		config.MaxBytes, config.MaxAge = defaultKeepBytes, defaultKeepFor
	}
	return config
}

// NextPosition returns the position that the stream's next message will have, or 0 if there is no
// such stream.
func (b *Bus) NextPosition(ctx context.Context, s Stream) (uint64, error) {
	stream, err := b.js.Stream(ctx, s.name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	return stream.CachedInfo().State.LastSeq + 1, nil
}

// Created tells a stream from an earlier one of its name.
func (b *Bus) Created(ctx context.Context, s Stream) (int64, error) {
	stream, err := b.js.Stream(ctx, s.name)
	if err != nil {
		return 0, err
	}
	return stream.CachedInfo().Created.UnixNano(), nil
}

// Rewritten reports whether a message that was read from a log is no longer at its position, other
// than by age. That happens when the broker loses its state, or the end of it.
func (b *Bus) Rewritten(ctx context.Context, s Stream, position uint64, stored time.Time) (bool, error) {
	stream, err := b.js.Stream(ctx, s.name)
	if err != nil {
		return false, err
	}
	message, err := stream.GetMsg(ctx, position)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return position >= stream.CachedInfo().State.FirstSeq, nil
	}
	return err == nil && !message.Time.Equal(stored), err
}

// Holds reports whether a log has any message of a source.
func (b *Bus) Holds(ctx context.Context, s Stream, source string) (bool, error) {
	last, err := b.Last(ctx, s.name, s.Subject(source))
	return last != nil, err
}

// Publish returns once the broker has stored the message.
func (b *Bus) Publish(ctx context.Context, s Stream, source string, message []byte) error {
	_, err := b.js.Publish(ctx, s.Subject(source), message)
	return err
}

// Message is one that a reader delivered.
type Message = jetstore.Message

// ReadQueue reads what a queue holds for one source, from its oldest unacknowledged message. It
// displaces the source's previous reader.
func (b *Bus) ReadQueue(ctx context.Context, s Stream, source string) (*jetstore.Reader, error) {
	name := fmt.Sprintf("source-%.8x", sha256.Sum256([]byte(source)))
	if err := b.deleteConsumer(ctx, s.name, name); err != nil {
		return nil, err
	}
	return b.Client.ReadQueue(ctx, s.name, name, s.Subject(source))
}

// ReadLog reads a log from a position on. With no sources, it reads them all.
func (b *Bus) ReadLog(ctx context.Context, s Stream, from uint64, sources []string) (*jetstore.Reader, error) {
	var subjects []string
	for _, source := range sources {
		subjects = append(subjects, s.Subject(source))
	}
	return b.Client.ReadLog(ctx, s.name, from, subjects)
}

// Load is Get that waits out the broker's outages.
func (b *Bus) Load(ctx context.Context, t jetstore.Table, key string, value any) (revision uint64, err error) {
	err = b.Retry(ctx, "read "+key+" in "+string(t), func(ctx context.Context) (err error) {
		revision, err = b.Get(ctx, t, key, value)
		return err
	})
	return revision, err
}

// The tables. All but Cursors go by the source's name.
const (
	Runs      jetstore.Table = "road_runs"        // the unfinished run of each source
	Snapshots jetstore.Table = "road_checkpoints" // how far tube has come
	Setups                   = jetstore.Setups    // the first event of the latest run
	Cursors                  = jetstore.Cursors   // how far each sink has come
	leases    jetstore.Table = "road_leases"
)
