package pipeline

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"roadstream/internal/pipeline/bus"
	"roadstream/internal/support/jetstore"
	"roadstream/internal/support/wait"
)

const (
	// Files wait while an output has more than this to take. What is already in their window still comes.
	patientBytes = 1 << 20
	// These limit a backlog that was in the broker before the sink began.
	maxBacklogBytes    = 128 << 20
	maxBacklogMessages = 1 << 18

	idleAfter    = 200 * time.Millisecond
	recheckEvery = 5 * time.Millisecond
)

// backlog is what a sink has read and its output has yet to take. A sink that files wait for takes
// each message from the broker at once, where neither its size nor its age can evict it.
type backlog struct {
	bytes  atomic.Int64
	unread atomic.Bool // the broker may have more
}

// delivery is a message, or without one the word that the reader has caught up.
type delivery struct {
	message *bus.Message
	evicted uint64 // the positions that were gone before it
	final   bool   // the reader caught up after the last message was published
	err     error
}

// fill reads up to a number of messages ahead of whoever calls take, until stop is called.
func (b *backlog) fill(ctx context.Context, reader *jetstore.Reader, ahead int, last <-chan struct{}) (take func() delivery, stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	deliveries := make(chan *delivery, ahead)
	var reading sync.WaitGroup
	reading.Go(func() {
		for patience := recheckEvery; ; patience = idleAfter {
			next := b.read(ctx, reader, patience, last)
			select {
			case deliveries <- &next:
			case <-ctx.Done():
				return
			}
			if next.err != nil || next.final {
				return
			}
		}
	})
	take = func() delivery {
		select {
		case next := <-deliveries:
			if next.message != nil {
				b.bytes.Add(-int64(len(next.message.Data)))
			}
			if ctx.Err() == nil {
				return *next
			}
		case <-ctx.Done():
		}
		return delivery{err: ctx.Err()}
	}
	return take, func() {
		cancel()
		reading.Wait()
		b.unread.Store(true)
		b.bytes.Store(0)
	}
}

func (b *backlog) read(ctx context.Context, reader *jetstore.Reader, patience time.Duration, last <-chan struct{}) delivery {
	for b.bytes.Load() > maxBacklogBytes {
		if err := wait.For(ctx, recheckEvery); err != nil {
			return delivery{err: err}
		}
	}
	message, finishing, err := nextOrLast(ctx, reader, patience, last)
	if err != nil {
		return delivery{err: err}
	}
	if message != nil {
		b.bytes.Add(int64(len(message.Data)))
	}
	b.unread.Store(message != nil && message.More)
	return delivery{message: message, evicted: reader.Evicted(), final: message == nil && finishing}
}

// nextOrLast waits in short steps if an end is expected, so that it is seen soon. Finishing says that
// last was closed before the broker was asked.
func nextOrLast(ctx context.Context, reader *jetstore.Reader, patience time.Duration, last <-chan struct{}) (_ *bus.Message, finishing bool, err error) {
	const step = 20 * time.Millisecond
	for ; last != nil && patience > step && !wait.Over(last); patience -= step {
		if message, err := reader.Receive(ctx, step); message != nil || err != nil {
			return message, false, err
		}
	}
	if finishing = wait.Over(last); finishing {
		patience = recheckEvery
	}
	message, err := reader.Next(ctx, patience)
	return message, finishing, err
}

// awaitOutputs returns once every output that still works has nearly caught up. One that is stuck
// says so itself.
func awaitOutputs(ctx context.Context, copiers []*copier) error {
	for _, c := range copiers {
		for c.backlog.unread.Load() || c.backlog.bytes.Load() > patientBytes {
			if err := wait.For(ctx, recheckEvery); err != nil {
				return err
			}
		}
	}
	return nil
}
