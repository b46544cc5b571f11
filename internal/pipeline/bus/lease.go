package bus

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"time"

	"roadstream/event"
	"roadstream/internal/support/wait"
)

const (
	leaseCheckEvery = 2 * time.Second
	maxHolderID     = 64 // an id goes in a subject, and the broker hangs up on a long one
)

// ErrLeaseLost is the cause of a lease's end when another process has taken its name.
var ErrLeaseLost = errors.New("another process took over, or the broker lost its state")

// HeldError says that a living process has the name.
type HeldError struct{ Holder string }

func (e *HeldError) Error() string { return "it is in use by " + e.Holder }

// Lease is the sole right to a name.
//
// A table says who holds it, and the holder shows that it is alive by answering when asked. So a
// lease needs no clock, survives any outage of the broker, and is free the moment its holder dies.
type Lease struct {
	bus          *Bus
	name         string
	revision     uint64
	stopReplying func()
	held         context.Context //nolint:containedctx // the lease's own lifetime
	end          context.CancelCauseFunc
}

// Acquire takes a name, or returns a *HeldError.
func (b *Bus) Acquire(ctx context.Context, name string) (*Lease, error) {
	id := rand.Text()
	host, _ := os.Hostname()
	stop, err := b.Reply("holder."+id, fmt.Sprintf("process %d on %s", os.Getpid(), host))
	if err != nil {
		return nil, err
	}
	lease := &Lease{bus: b, name: name, stopReplying: stop}
	err = b.Retry(ctx, "take the lease on "+name, func(ctx context.Context) error {
		holderID, revision, holder, err := b.holder(ctx, name)
		switch {
		case err != nil:
			return err
		case holder != "" && holderID != id:
			return Fatal(&HeldError{holder})
		}
		lease.revision, err = b.Replace(ctx, leases, name, id, revision)
		return err
	})
	if err != nil {
		stop()
		return nil, err
	}
	lease.held, lease.end = context.WithCancelCause(context.Background())
	go lease.watch(id)
	return lease, nil
}

// Bind returns a context that also ends when the lease does.
func (l *Lease) Bind(ctx context.Context) (context.Context, context.CancelFunc) {
	return wait.Bind(ctx, l.held)
}

// Held reports whether a living process has the name.
func (b *Bus) Held(ctx context.Context, name string) (bool, error) {
	_, _, holder, err := b.holder(ctx, name)
	return holder != "", err
}

func (b *Bus) holder(ctx context.Context, name string) (id string, revision uint64, holder string, err error) {
	revision, err = b.Get(ctx, leases, name, &id)
	if err != nil || id == "" || len(id) > maxHolderID {
		return id, revision, "", err
	}
	holder, err = b.Request(ctx, "holder."+event.Token(id))
	return id, revision, holder, err
}

// Paced stretches the time between looks at each of many things, so that their cost in a second has a bound.
func Paced(interval time.Duration, things int) time.Duration {
	return interval * time.Duration(1+things/200)
}

func (l *Lease) watch(id string) {
	l.bus.leasesHeld.Add(1)
	defer l.bus.leasesHeld.Add(-1)
	l.end(l.bus.Retry(l.held, "check the lease on "+l.name, func(ctx context.Context) error {
		for {
			if err := wait.For(ctx, Paced(leaseCheckEvery, int(l.bus.leasesHeld.Load()))); err != nil {
				return err
			}
			var holderID string
			if _, err := l.bus.Get(ctx, leases, l.name, &holderID); err != nil {
				return err
			}
			if holderID != id {
				return Fatal(ErrLeaseLost)
			}
		}
	}))
}

// Release frees the name. It may be called again.
func (l *Lease) Release() {
	l.end(context.Canceled)
	l.stopReplying()
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = l.bus.Delete(ctx, leases, l.name, l.revision) // only tidiness: nobody answers for it now
}
