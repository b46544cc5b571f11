package pipeline

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"time"

	"roadstream/internal/clip/wire"
	"roadstream/internal/pipeline/bus"
	"roadstream/internal/support/monitor"
	"roadstream/internal/support/pack"
)

const (
	// maxClipBytes leaves room in a message for NATS's headers.
	maxClipBytes = pack.MaxBytes - 4<<10
	pollEvery    = time.Second
	warnAfter    = 30 * time.Second
)

var (
	errTooLarge   = errors.New("a clip is too large for one message")
	errRolledBack = errors.New("the broker has lost some of its state")
)

// window holds the clips that ingest has sent and tube has not yet passed. Its size bounds every
// queue between the two.
type window struct {
	bus        *bus.Bus
	source     string
	live       bool
	reached    progress
	inFlight   []sent
	reconnects uint64
	signals    <-chan progress
	report     func(frame int)
	close      func()
}

type sent struct {
	number  int
	stream  bus.Stream
	message []byte
}

func (r *Run) openWindow(ctx context.Context, report func(frame int)) (*window, error) {
	w := &window{
		bus: r.bus, source: r.name, live: r.record.Live, report: report,
		reached: progress{Run: r.record.Run}, reconnects: r.bus.Reconnects(),
	}
	var err error
	w.signals, w.close, err = bus.Listen[progress](r.bus, progressTopic(w.source))
	if err != nil {
		return nil, err
	}
	if err := w.poll(ctx); err != nil {
		w.close()
		return nil, err
	}
	return w, nil
}

func (w *window) send(ctx context.Context, stream bus.Stream, clip *wire.Clip) error {
	message, err := pack.Marshal(clip)
	if err != nil {
		return err
	}
	if len(message) > maxClipBytes {
		return fmt.Errorf("%w: %.1f MB, where the limit is 8", errTooLarge, float64(len(message))/1e6)
	}
	entry := sent{clip.Number, stream, message}
	if clip.Closes {
		entry.number = math.MaxInt
	}
	w.inFlight = append(w.inFlight, entry)
	return w.publish(ctx, entry)
}

func (w *window) publish(ctx context.Context, clip sent) error {
	return w.bus.Retry(ctx, "send a clip of "+w.source, func(ctx context.Context) error {
		return w.bus.Publish(ctx, clip.stream, w.source, clip.message)
	})
}

// wait returns once no more than the given number of clips are in flight.
func (w *window) wait(ctx context.Context, atMost int) error {
	for len(w.signals) > 0 {
		w.advance(<-w.signals)
	}
	if w.live { // a file may wait its turn for long
		defer monitor.Doing("waiting for the other stages to answer " + w.source)()
	}
	warning := time.Tick(warnAfter)
	for len(w.inFlight) > atMost {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case reached := <-w.signals:
			w.advance(reached)
		case <-warning:
			slog.Warn("still waiting for the other stages; are detect, correct and tube running?", "source", w.source)
		case <-time.After(pollEvery):
			if err := w.poll(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// poll reads the snapshot, in case a signal was lost. A broker that has been away may have lost
// clips with its power, so those in flight are sent again; the stages drop what they have twice.
func (w *window) poll(ctx context.Context) error {
	var reached progress
	err := w.bus.Retry(ctx, "read the snapshot of "+w.source, func(ctx context.Context) (err error) {
		reached, err = progressOf(ctx, w.bus, w.source, w.reached.Run)
		return err
	})
	if err != nil {
		return err
	}
	if reached.Next < w.reached.Next {
		return errRolledBack
	}
	w.advance(reached)
	if reconnects := w.bus.Reconnects(); reconnects != w.reconnects {
		w.reconnects = reconnects
		for _, clip := range w.inFlight {
			if err := w.publish(ctx, clip); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *window) advance(reached progress) {
	if reached.Run != w.reached.Run || reached.Next < w.reached.Next || w.reached.Outcome != nil {
		return
	}
	w.reached = reached
	w.inFlight = slices.DeleteFunc(w.inFlight, func(clip sent) bool {
		return clip.number < reached.Next || reached.Outcome != nil
	})
	w.report(reached.At.Number)
}
