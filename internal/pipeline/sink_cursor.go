package pipeline

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"time"

	"roadstream/internal/media/address"
	"roadstream/internal/pipeline/bus"
	"roadstream/internal/store/watermark"
	"roadstream/internal/support/jetstore"
)

// cursor is how far a sink has come in its stream and in its output, and what it has missed on the
// way. The broker keeps it under the sink's name.
type cursor struct {
	From    uint64    // the position that the sink began at, or 0 if that is unknown
	Next    uint64    // the position of the first message not yet written; 0 is the oldest kept
	Stored  time.Time // of the message before it
	Missed  tally
	Origins jetstore.Origins // on a hub, how far it has come in each vehicle's own stream
	Server  string           `msgpack:",omitempty"` // the name in an outbox, if the output is a webhook or a broker
	Output  []byte           `msgpack:"Bookmark"`   // the output's own cursor

	watermark.Marks
}

func keyOf(name string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(name))) }

// storedCursor is one that an earlier process left in the broker.
type storedCursor[T any] struct {
	value    T
	key      string
	revision uint64
}

// cursorsWith returns those that have a field. The table has other kinds of value too.
func cursorsWith[T any](ctx context.Context, b *bus.Bus, field string) (found []storedCursor[T], err error) {
	keys, err := b.Keys(ctx, bus.Cursors)
	for _, key := range keys {
		var value any
		if _, err := b.Get(ctx, bus.Cursors, key, &value); err != nil {
			return nil, err
		}
		if fields, _ := value.(map[string]any); fields[field] == nil {
			continue
		}
		stored := storedCursor[T]{key: key}
		if stored.revision, err = b.Get(ctx, bus.Cursors, key, &stored.value); err != nil {
			return nil, err
		}
		found = append(found, stored)
	}
	return found, err
}

// load reads the stored cursor. Without one, the copier is at its beginning.
func (c *copier) load(ctx context.Context) (err error) {
	c.cursor = cursor{}
	if c.name != "" {
		c.revision, err = c.bus.Load(ctx, bus.Cursors, keyOf(c.name), &c.cursor)
	}
	if c.cursor.LastSeq == nil {
		c.cursor = cursor{Next: c.first, Marks: watermark.New()}
	}
	c.cursor.From = cmp.Or(c.cursor.From, c.first)
	if address.IsURL(c.label) {
		c.cursor.Server = c.target.OutboxName()
	}
	return err
}

// resume has the output check itself against the cursor. One that has changed is given everything again.
func (c *copier) resume(ctx context.Context) (changed bool, err error) {
	if c.paced {
		c.target.Batch()
	}
	intact, err := c.target.Output().Resume(c.cursor.Output)
	if err != nil {
		return false, outputFailed(err)
	}
	if err := c.bus.Retry(ctx, "check the sink's cursor", c.rewindIfRewritten); err != nil {
		return false, err
	}
	if changed = c.cursor.Output != nil && !intact; changed {
		c.cursor.Next, c.cursor.Stored = c.cursor.From, time.Time{}
		c.cursor.Rewind()
	}
	c.unsaved = true // so that a crash in the first write finds a cursor
	return changed, nil
}

// rewindIfRewritten keeps the sink from waiting at a position that now means something else.
func (c *copier) rewindIfRewritten(ctx context.Context) error {
	if c.stream == bus.Raw {
		if err := c.bus.Make(ctx, bus.Raw); err != nil {
			return err
		}
	}
	if c.cursor.Stored.IsZero() {
		return nil
	}
	rewritten, err := c.bus.Rewritten(ctx, c.stream, c.cursor.Next-1, c.cursor.Stored)
	if !rewritten {
		return err
	}
	slog.Warn("the broker has lost messages that this sink had read; reading what it has from the start", "output", c.label)
	start := min(c.first, 1) // 0 stays the oldest kept
	c.cursor.From, c.cursor.Next, c.cursor.Stored = start, start, time.Time{}
	return c.mode.rewound()
}

// commit moves the stored cursor only after the output and the stream are durable.
func (c *copier) commit(ctx context.Context) (err error) {
	if !c.unsaved {
		return nil
	}
	if err := c.awaitDurable(ctx, c.lastPosition(), bus.Now); err != nil {
		return err
	}
	c.cursor.Output, err = c.target.Output().Commit()
	if err != nil {
		return outputFailed(err)
	}
	if c.name != "" {
		c.revision, err = c.bus.Put(ctx, bus.Cursors, keyOf(c.name), c.cursor)
		if err != nil {
			return err
		}
	}
	c.saved, c.unsaved = time.Now(), false
	return c.mode.committed()
}

func (c *copier) forget(ctx context.Context) error {
	return c.bus.Retry(ctx, "forget the sink's cursor", func(ctx context.Context) error {
		return c.bus.Delete(ctx, bus.Cursors, keyOf(c.name), c.revision)
	})
}
