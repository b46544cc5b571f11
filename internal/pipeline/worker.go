package pipeline

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"roadstream/event"
	"roadstream/internal/clip/wire"
	"roadstream/internal/perception/nn/inference"
	"roadstream/internal/pipeline/bus"
	"roadstream/internal/support/monitor"
	"roadstream/internal/support/pack"
)

// Worker is a stage without state: any number may share the work. A detector that can process
// several clips at once says how many, by a method InFlight.
type Worker interface {
	// Identity describes the settings. Workers whose results may be mixed have the same one.
	Identity() string
	// Stamp notes on a clip who processed it. Every clip is stamped, markers and lost clips too.
	Stamp(*wire.Clip)
	// Process does the stage's work on a clip that has frames.
	Process(*wire.Clip) error
}

const (
	// maxDeliveries gives up on a clip that kills its workers, yet is more than bad luck explains.
	maxDeliveries = 8
	maxAttempts   = 3
	// unreadyAfter is how many clips in a row must fail to show that the fault is the worker's.
	unreadyAfter = 3
	// requeuePause keeps a file's clips from racing round the queue while a camera is waited for.
	requeuePause = 20 * time.Millisecond
)

// What may become of a clip that has frames.
const (
	answered  = "answered"
	stale     = "stale"
	failed    = "failed"
	postponed = "postponed" // a file's clip is never shed: it goes to the back of the queue
)

// workerLoop takes clips from one queue, has a worker process them, and sends them to the next.
type workerLoop struct {
	name     string
	bus      *bus.Bus
	from, to bus.Stream
	worker   Worker
	turns    *turns       // nil where the work is too quick to be worth shedding
	failures atomic.Int64 // clips in a row
	lastLoss atomic.Value // why the last of them was lost
}

func (w *workerLoop) work(ctx context.Context, concurrency int) error {
	leave, err := w.join(ctx)
	if err != nil {
		return unlessStopped(ctx, err)
	}
	defer leave()
	defer monitor.ReadyOnlyWhen(w.fault)()
	group, working := errgroup.WithContext(ctx)
	for range concurrency {
		group.Go(func() error { return w.takeClips(working) })
	}
	return unlessStopped(ctx, group.Wait())
}

func (w *workerLoop) takeClips(ctx context.Context) error {
	return w.bus.Retry(ctx, "take clips to "+w.name, func(linked context.Context) error {
		queue, err := w.bus.JoinQueue(linked, w.from)
		for err == nil {
			var job *bus.Job
			job, err = queue.Take(linked)
			if err != nil {
				break
			}
			// The result is worth keeping through an outage, so it is not bound to this connection.
			err = w.process(ctx, job)
			if err != nil {
				job.Return()
			} else {
				job.Done()
			}
		}
		return err
	})
}

// join refuses to work beside a worker with other settings.
func (w *workerLoop) join(ctx context.Context) (leave func(), err error) {
	topic, mine := "workers."+w.name, w.worker.Identity()
	err = w.bus.Retry(ctx, "ask for other workers", func(ctx context.Context) error {
		theirs, err := w.bus.Request(ctx, topic)
		if theirs != "" && theirs != mine {
			return bus.Fatal(fmt.Errorf("a %s worker on this broker has %s, and this one has %s; "+
				"their answers cannot be mixed, so stop that one first", w.name, theirs, mine))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return w.bus.Reply(topic, mine)
}

func (w *workerLoop) process(ctx context.Context, job *bus.Job) error {
	clip, err := wire.Unmarshal(job.Data)
	if err != nil {
		refuse(w.from, err)
		return nil
	}
	if len(clip.Images) > 0 { // two look-ups cost little beside an inference
		var wanted bool
		err := w.bus.Retry(ctx, "look up a clip's run", func(ctx context.Context) (err error) {
			wanted, err = awaited(ctx, w.bus, clip)
			return err
		})
		if !wanted {
			return err
		}
	}
	w.worker.Stamp(clip)
	outcome := ""
	if len(clip.Frames) > 0 && clip.Lost == "" {
		outcome, err = w.attempt(clip, job)
	}
	if err != nil {
		return bus.Fatal(fmt.Errorf("%s has handed its clip back, and stops: %w", w.name, err))
	}
	if outcome == postponed {
		time.Sleep(requeuePause)
		return w.publish(ctx, w.from, clip.Source, job.Data)
	}
	message, err := w.encode(clip)
	if err != nil {
		outcome = w.giveUp(clip, err.Error())
		message, err = w.encode(clip)
	}
	w.count(outcome, clip)
	if err != nil {
		refuse(w.from, err)
		return nil
	}
	return w.publish(ctx, w.to, clip.Source, message)
}

func (w *workerLoop) publish(ctx context.Context, to bus.Stream, source string, message []byte) error {
	return w.bus.Retry(ctx, "pass a clip on from "+w.name, func(ctx context.Context) error {
		return w.bus.Publish(ctx, to, source, message)
	})
}

// count keeps the metrics.
func (w *workerLoop) count(outcome string, clip *wire.Clip) {
	switch outcome {
	case "":
		return
	case answered:
		w.failures.Store(0)
	case failed:
		w.lastLoss.Store(clip.Lost)
		w.failures.Add(1)
	}
	clipsTaken.WithLabelValues(w.name, outcome).Inc()
}

// fault makes the process unready while every clip fails.
func (w *workerLoop) fault() error {
	if inRow := w.failures.Load(); inRow >= unreadyAfter {
		return fmt.Errorf("%s: %d clips in a row were lost: %s", w.name, inRow, w.lastLoss.Load())
	}
	return nil
}

// encode fails for a result that the next stage would refuse, which would leave tube waiting.
func (w *workerLoop) encode(clip *wire.Clip) ([]byte, error) {
	clip.Images = nil
	message, err := pack.Marshal(clip)
	switch {
	case len(message) > maxClipBytes:
		return nil, errTooLarge
	case err == nil && w.from == bus.Clips: // only a network makes new numbers
		_, err = wire.Unmarshal(message)
	}
	return message, err
}

// attempt fails only if the worker can do no more. Going on would turn into gaps the clips that others could answer.
func (w *workerLoop) attempt(clip *wire.Clip, job *bus.Job) (outcome string, err error) {
	if job.Deliveries > maxDeliveries {
		return w.giveUp(clip, fmt.Sprintf("%d workers died on this clip", maxDeliveries)), nil
	}
	if w.turns != nil {
		switch refusal := w.turns.ask(clip, time.Now()); {
		case refusal == "":
		case !clip.Deadline.IsZero():
			clip.Abandon(event.Stale, refusal)
			return stale, nil
		case job.Deliveries == 1: // a new message would forget the workers that have died on it
			return postponed, nil
		}
	}
	for range maxAttempts {
		began := time.Now()
		err = w.worker.Process(clip)
		if errors.Is(err, inference.ErrDeviceLost) {
			return "", err
		}
		if err == nil {
			workTime.WithLabelValues(w.name).Observe(time.Since(began).Seconds())
			if w.turns != nil {
				w.turns.took(time.Since(began))
			}
			return answered, nil
		}
	}
	return w.giveUp(clip, err.Error()), nil
}

func (w *workerLoop) giveUp(clip *wire.Clip, why string) (outcome string) {
	slog.Error(w.name+" gave up on a clip", "source", clip.Source, "clip", clip.Number, "error", why)
	clip.Abandon(event.WorkerFailed, w.name+" failed: "+why)
	return failed
}

func refuse(stream bus.Stream, err error) {
	malformed.WithLabelValues(stream.String()).Inc()
	slog.Warn("refused a malformed message", "stream", stream, "error", err)
}

// unlessStopped drops the error of a stage that was told to stop.
func unlessStopped(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil
	}
	return err
}
