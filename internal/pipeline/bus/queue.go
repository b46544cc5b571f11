package bus

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"roadstream/internal/support/wait"
)

const (
	workers = "workers"
	// A short wait, extended while the work goes on, frees a dead worker's job quickly.
	ackWait     = 4 * time.Second
	extendEvery = time.Second
	// A pull can be lost in an election, so none is open for long.
	pullFor = 2 * time.Second
)

// Queue shares a stream's messages among any number of workers.
type Queue struct{ consumer jetstream.Consumer }

// Job is a message that one worker has in hand. It returns to the queue unless Done is called.
type Job struct {
	Data       []byte
	Deliveries int // 1 the first time
	message    jetstream.Msg
	release    context.CancelFunc
}

// JoinQueue makes the caller one of a stream's workers.
func (b *Bus) JoinQueue(ctx context.Context, s Stream) (*Queue, error) {
	consumer, err := b.js.CreateOrUpdateConsumer(ctx, s.name, jetstream.ConsumerConfig{
		Durable: workers, AckPolicy: jetstream.AckExplicitPolicy, AckWait: ackWait, MaxAckPending: -1,
	})
	return &Queue{consumer}, err
}

// ResetQueue makes the jobs that workers had in hand as good as new. It is for a caller who knows
// that those workers are gone through no fault of their jobs.
func (b *Bus) ResetQueue(ctx context.Context, s Stream) error {
	return b.deleteConsumer(ctx, s.name, workers)
}

func (b *Bus) deleteConsumer(ctx context.Context, stream, name string) error {
	if err := b.js.DeleteConsumer(ctx, stream, name); !errors.Is(err, jetstream.ErrConsumerNotFound) {
		return err
	}
	return nil
}

// Take waits for one job. It never takes more, so that an idle worker can have the next.
func (q *Queue) Take(ctx context.Context) (*Job, error) {
	for ctx.Err() == nil {
		pulling, cancel := context.WithTimeout(ctx, pullFor)
		message, err := q.consumer.Next(jetstream.FetchContext(pulling))
		cancel()
		if errors.Is(err, nats.ErrTimeout) || errors.Is(err, context.DeadlineExceeded) {
			continue
		}
		if err != nil {
			return nil, err
		}
		return hold(message)
	}
	return nil, ctx.Err()
}

func hold(message jetstream.Msg) (*Job, error) {
	about, err := message.Metadata()
	if err != nil {
		return nil, err
	}
	held, release := context.WithCancel(context.Background())
	go func() {
		for wait.For(held, extendEvery) == nil {
			_ = message.InProgress() // if it is lost, the job is merely done twice
		}
	}()
	return &Job{
		Data: message.Data(), Deliveries: int(about.NumDelivered),
		message: message, release: release,
	}, nil
}

// Done removes the job from the queue.
func (j *Job) Done() {
	j.release()
	_ = j.message.Ack() // if it is lost, the job is merely done twice
}

// Return hands the job to another worker.
func (j *Job) Return() {
	j.release()
	_ = j.message.Nak() // if it is lost, the job returns after ackWait
}
