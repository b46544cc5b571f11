package event

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"roadstream/internal/support/jetstore"
)

var errDisplaced = errors.New("another subscriber has taken the durable name")

// cursor is a subscriber's position in the stream.
type cursor struct {
	cursorState
	store     *jetstore.Client
	fromStart bool

	durable  string // the name that it is stored under, if any
	holder   string
	revision uint64
	savedAt  uint64 // the value of Next that is stored
}

// cursorState is the part of a cursor that is stored.
type cursorState struct {
	Next   uint64 // of the first message not yet handled; 0 until it is known
	Holder string

	Last    uint64    // the position of the last message read
	Stored  time.Time // of that message
	Sources map[string]lastRead
	Origins jetstore.Origins
}

// key sets it apart from the cursors of the sinks, which share its table.
func (c *cursor) key() string { return "subscriber " + c.durable }

// seek fits the cursor to what the stream holds now.
func (c *cursor) seek(ctx context.Context, stream jetstream.Stream) error {
	if err := c.load(ctx); err != nil {
		return err
	}
	rewritten, err := c.rewritten(ctx, stream)
	switch kept := stream.CachedInfo().State; {
	case err != nil:
		return err
	case c.Next == 0 && !c.fromStart:
		c.Next = kept.LastSeq + 1
	case c.Next == 0:
		c.Next = max(kept.FirstSeq, 1)
	case rewritten, c.Next > kept.LastSeq+1:
		c.cursorState = cursorState{Next: 1}
	}
	if c.Sources == nil {
		c.Sources = map[string]lastRead{}
	}
	return c.save(ctx)
}

// rewritten reports whether the broker has lost its state, and put another message where the last one was.
func (c *cursor) rewritten(ctx context.Context, stream jetstream.Stream) (bool, error) {
	if c.Last == 0 {
		return false, nil
	}
	message, err := stream.GetMsg(ctx, c.Last)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return false, nil
	}
	return err == nil && !message.Time.Equal(c.Stored), err
}

func (c *cursor) load(ctx context.Context) error {
	if c.durable == "" {
		return nil
	}
	var saved cursorState
	revision, err := c.store.Get(ctx, jetstore.Cursors, c.key(), &saved)
	switch {
	case err != nil:
		return err
	case c.revision == 0 && saved.Next > c.Next:
		c.cursorState = saved
	case c.revision != 0 && revision != 0 && saved.Holder != c.holder:
		return errDisplaced
	}
	c.revision = revision
	return nil
}

func (c *cursor) save(ctx context.Context) error {
	if c.durable == "" {
		return nil
	}
	c.Holder = c.holder
	revision, err := c.store.Replace(ctx, jetstore.Cursors, c.key(), c.cursorState, c.revision)
	if err == nil {
		c.revision, c.savedAt = revision, c.Next
	}
	return err
}
