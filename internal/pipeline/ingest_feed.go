package pipeline

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"roadstream/event"
	"roadstream/internal/clip/wire"
	"roadstream/internal/pipeline/bus"
)

// FailedError says that a run has ended, and not well. Its events up to then stand.
type FailedError struct{ Detail string }

func (e *FailedError) Error() string { return e.Detail }

const (
	defaultWindow = 4
	// Boxes are small and pass quickly, so a dump needs more in flight to keep the stages busy.
	detectedWindow = 64
	// drainTimeout is how long a live run's last clips have to pass once it is told to stop.
	drainTimeout = 30 * time.Second
)

var (
	errDrainTimeout = errors.New("the other stages did not answer in time; tube will close the run")
	errClosed       = errors.New("the run was closed while ingest was out of reach")
	errDamaged      = errors.New(snapshotLost.Detail)
)

// Feed sends the source's clips, at most window of them ahead of tube, and returns once the last has
// become events. It tells report of each frame number reached. When ctx ends, a file pauses and a
// live run finishes.
func (r *Run) Feed(ctx context.Context, window int, report func(frame int)) error {
	sending := ctx
	if r.source.Live() {
		var giveUp context.CancelCauseFunc
		sending, giveUp = context.WithCancelCause(context.WithoutCancel(ctx))
		defer giveUp(nil)
		defer afterDrainTimeout(ctx, giveUp)()
	}
	sending, cancel := r.lease.Bind(sending)
	defer cancel()
	for {
		err := r.feed(ctx, sending, window, report)
		cutOff := errors.Is(err, errClosed) || errors.Is(err, errRolledBack) || errors.Is(err, errDamaged)
		if !cutOff || ctx.Err() != nil {
			return err
		}
		if !r.source.Live() {
			return &incompleteError{r.name, err.Error()}
		}
		slog.Warn("starting a new run", "source", r.name, "because", err)
		if err := r.open(sending, r.record.Fingerprint); err != nil {
			return err
		}
	}
}

func (r *Run) feed(reading, sending context.Context, size int, report func(frame int)) error {
	r.record.Started = true
	if err := r.save(sending); err != nil {
		return err
	}
	r.bus.Signal(startedTopic, r.name)
	window, err := r.openWindow(sending, report)
	if err != nil {
		return err
	}
	defer window.close()
	if window.reached.Outcome != nil {
		slog.Info("already replayed", "source", r.name)
	} else if err := r.sendClips(reading, sending, window, size); err != nil {
		return err
	}
	r.blind = window.reached.Blind
	switch reached := window.reached; {
	case reached.Outcome.Cause == event.Orphaned:
		return errClosed
	case reached.Outcome.Cause == event.SnapshotLost:
		return errDamaged
	case reached.Outcome.State == event.Failed:
		return &FailedError{reached.Outcome.Detail}
	case reached.Lost > 0 && !r.source.Live():
		return &FailedError{fmt.Sprintf("%s: gaps took %d of its sampled frames; the gap events say why", r.name, reached.Lost)}
	}
	return nil
}

func (r *Run) sendClips(reading, sending context.Context, window *window, size int) error {
	stream := bus.Clips
	if r.source.Detected() {
		stream, size = bus.Detections, detectedWindow
	}
	number := window.reached.Next
	if frame := window.reached.At.Number; frame > 0 {
		slog.Info("resuming", "source", r.name, "after_frame", frame)
	}
	previews, stop := startPreviews(sending, r.bus)
	defer stop()
	defer r.recordIncidents(sending)()
	clips := r.source.Clips(reading, number)
	if source, can := r.source.(resumer); can {
		clips = source.ClipsAfter(reading, number, window.reached.At.Number)
	}
	for clip := range clips {
		clip.Source, clip.Run, clip.Number = r.name, r.record.Run, number
		clip.Appended = r.appended
		clip.AddSettings(r.settings)
		number++
		if r.room != nil {
			if err := r.room(sending); err != nil {
				return err
			}
		}
		previews.offer(clip)
		err := window.send(sending, stream, clip)
		if errors.Is(err, errTooLarge) {
			end := wire.Failure(event.TooLarge, fmt.Sprintf("%s: %v; lower --size or --quality", clip.Source, err))
			end.Source, end.Run, end.Number, end.Detector = clip.Source, clip.Run, clip.Number, clip.Detector
			clip, err = end, window.send(sending, stream, end)
		}
		if err != nil {
			return err
		}
		if clip.EndsRun() {
			return window.wait(sending, 0)
		}
		// Waiting before the next clip is asked for lets a live source hand over a fresh one.
		if err := window.wait(sending, size-1); err != nil || window.reached.Outcome != nil {
			return err
		}
	}
	return context.Cause(reading)
}

// afterDrainTimeout gives up on work that is still going on too long after ctx has ended.
func afterDrainTimeout(ctx context.Context, giveUp context.CancelCauseFunc) (stop func() bool) {
	return context.AfterFunc(ctx, func() { time.AfterFunc(drainTimeout, func() { giveUp(errDrainTimeout) }) })
}
