package pipeline

import (
	"context"
	"time"

	"roadstream/internal/pipeline/bus"
)

const (
	commitEvery = time.Second
	// A commit costs the disk several syncs. A crash loses nothing by a rare one, as the broker has the events.
	pacedCommitEvery = 15 * time.Second
)

// isDurable reports whether the broker is known to keep a position through a power cut.
func (c *copier) isDurable(position uint64) bool { return !c.paced || position < c.durableBefore }

// awaitDurable comes before an output or a cursor has a position. If the broker could still lose that
// message, it would give its number to another.
func (c *copier) awaitDurable(ctx context.Context, position uint64, urgency bus.Urgency) error {
	if c.isDurable(position) {
		return nil
	}
	if err := c.flush(); err != nil {
		return err
	}
	end, err := c.bus.NextPosition(ctx, c.stream)
	if err == nil {
		err = c.bus.Sync(ctx, urgency)
	}
	if err == nil {
		c.durableBefore = end
	}
	return err
}

// commitIsDue keeps a server's cursor close behind it while that needs no sync, since after a crash it is
// sent again whatever lies past the cursor. So is standard output, whose cursor is always kept close.
func (c *copier) commitIsDue() bool {
	if c.paced && !c.failing.Load() && !c.target.IsStdout() && (c.target.IsFile() || !c.isDurable(c.lastPosition())) {
		return time.Since(c.saved) >= pacedCommitEvery
	}
	return time.Since(c.saved) >= commitEvery
}

func (c *copier) lastPosition() uint64 { return max(c.cursor.Next, 1) - 1 }

func (c *copier) flush() error {
	if !c.unflushed {
		return nil
	}
	c.unflushed = false
	return outputFailed(c.target.Output().Flush())
}
