package bus

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
)

// SyncSubject is where a broker that syncs its writes in groups answers Sync.
const SyncSubject = signalPrefix + "sync"

// Urgency says whether a sync may wait for more writes to share it.
type Urgency string

// Each sync wears the disk, so Now is for what is rare.
const (
	Soon Urgency = "soon"
	Now  Urgency = "now"
)

const syncTimeout = time.Minute

// Sync returns once a power cut cannot take what the broker has stored so far, tube's snapshots aside.
// It returns at once on a broker that does not answer, which has settings of its own for that.
func (b *Bus) Sync(ctx context.Context, urgency Urgency) error {
	if answers, err := b.answersSync(ctx); !answers {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	_, err := b.conn.RequestWithContext(ctx, SyncSubject, []byte(urgency))
	return err
}

// answersSync sends an empty request, which needs no disk. Where the broker does not answer, anyone who
// subscribes to every subject turns its refusal into silence. That is waited out once for each connection.
func (b *Bus) answersSync(ctx context.Context) (bool, error) {
	connection := b.Reconnects() + 1
	if b.syncSilentOn.Load() == connection {
		return false, nil
	}
	if b.syncAnsweredOn.Load() == connection {
		return true, nil
	}
	asking, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	_, err := b.conn.RequestWithContext(asking, SyncSubject, nil)
	switch {
	case err == nil:
		b.syncAnsweredOn.Store(connection)
		return true, nil
	case errors.Is(err, nats.ErrNoResponders):
		return false, nil
	case ctx.Err() == nil && asking.Err() != nil:
		// Silence counts only if the broker itself answers, and promptly.
		if err = b.conn.FlushTimeout(time.Second); err == nil {
			b.syncSilentOn.Store(connection)
		}
	}
	return false, err
}
