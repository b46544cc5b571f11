package jetstore

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"roadstream/internal/support/pack"
)

// Table is a key-value bucket of msgpack values.
//
// It is read and written as the stream that a bucket is. The library's own client reads from any
// replica, and a stale snapshot would have tube wait for clips that it has already acknowledged.
type Table string

// Cursors has how far each sink and each durable subscriber has come.
const Cursors Table = "road_cursors"

// Setups has the first event of each source's latest run.
const Setups Table = "road_setups"

// ErrBadValue means that a value cannot be encoded, so trying again is of no use.
var ErrBadValue = errors.New("cannot encode the value")

func (t Table) stream() string { return "KV_" + string(t) }
func (t Table) prefix() string { return "$KV." + string(t) + "." }

func (t Table) subject(key string) string {
	return t.prefix() + base64.RawURLEncoding.EncodeToString([]byte(key))
}

// Config describes the stream that holds the table.
func (t Table) Config() jetstream.StreamConfig {
	return jetstream.StreamConfig{Name: t.stream(), Subjects: []string{t.prefix() + ">"}, MaxMsgsPerSubject: 1}
}

// Get decodes a key's value and returns its revision, or 0 where there is none. A malformed value
// counts as none, but keeps its revision, so that the next Put replaces it.
func (c *Client) Get(ctx context.Context, t Table, key string, value any) (revision uint64, err error) {
	message, err := c.Last(ctx, t.stream(), t.subject(key))
	if message == nil {
		return 0, err
	}
	if err := pack.Unmarshal(message.Data, value); err != nil {
		slog.Warn("ignored a malformed value", "table", t, "key", key, "error", err)
		reflect.ValueOf(value).Elem().SetZero()
	}
	return message.Sequence, nil
}

// Replace stores a value if the key is still at the given revision, and otherwise fails.
func (c *Client) Replace(ctx context.Context, t Table, key string, value any, revision uint64) (uint64, error) {
	return c.Put(ctx, t, key, value, jetstream.WithExpectLastSequencePerSubject(revision))
}

// Put stores a value, whatever was there before unless an option says otherwise, and returns its revision.
func (c *Client) Put(ctx context.Context, t Table, key string, value any, opts ...jetstream.PublishOpt) (uint64, error) {
	data, err := pack.Marshal(value)
	if err != nil {
		return 0, fmt.Errorf("%w: %w", ErrBadValue, err)
	}
	ack, err := c.js.Publish(ctx, t.subject(key), data, opts...)
	var refusal *jetstream.APIError
	if errors.As(err, &refusal) && refusal.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence {
		return 0, fmt.Errorf("%s of %q: someone else wrote first", t, key)
	}
	if err != nil {
		return 0, err
	}
	return ack.Sequence, nil
}

// Copy stores a key's bytes under another key too, whether or not they can be decoded.
func (c *Client) Copy(ctx context.Context, t Table, from, to string) error {
	message, err := c.Last(ctx, t.stream(), t.subject(from))
	if message == nil {
		return err
	}
	_, err = c.js.Publish(ctx, t.subject(to), message.Data)
	return err
}

// Delete removes a key, unless it has been written since the given revision.
func (c *Client) Delete(ctx context.Context, t Table, key string, revision uint64) error {
	if revision == 0 {
		return nil
	}
	return c.Purge(ctx, t.stream(), t.subject(key), revision)
}

// Keys lists a table's keys, in no order.
func (c *Client) Keys(ctx context.Context, t Table) ([]string, error) {
	stream, err := c.js.Stream(ctx, t.stream()) // a handle of its own, since Info writes to it
	if err != nil {
		return nil, err
	}
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(t.prefix()+"*"))
	if err != nil {
		return nil, err
	}
	var keys []string
	for subject := range info.State.Subjects {
		if key, err := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(subject, t.prefix())); err == nil {
			keys = append(keys, string(key))
		}
	}
	return keys, nil
}
