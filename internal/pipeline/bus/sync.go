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
	ctx, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	_, err := b.conn.RequestWithContext(ctx, SyncSubject, []byte(urgency))
	if errors.Is(err, nats.ErrNoResponders) {
		return nil
	}
	return err
}
