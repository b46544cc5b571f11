package pipeline

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"roadstream/event"
	"roadstream/internal/clip/wire"
	"roadstream/internal/pipeline/bus"
	"roadstream/internal/store/salvage"
)

// closeDamaged keeps a copy of a snapshot that cannot be used, and ends its run.
func (r *linkedRun) closeDamaged(ctx context.Context) error {
	aside := r.source + " damaged " + r.progress().Run
	if err := r.bus.Copy(ctx, bus.Snapshots, r.source, aside); err != nil {
		return err
	}
	slog.Warn("a snapshot is damaged; keeping it, and closing its run", "source", r.source,
		"bucket", bus.Snapshots, "key", aside, "error", r.damage)
	return r.closeAs(ctx, snapshotLost)
}

// outOfStep reports whether the events cannot be continued from the snapshot. Either the stream has lost
// some, or it has later ones, from a camera's clips that went with an earlier queue.
func (r *linkedRun) outOfStep(queue int64) bool {
	run, state := r.progress().Run, r.sequencer.state
	return r.events.EndsBefore(run, state.Seq) || r.live && state.Queue != queue && r.events.Has(run, state.Seq+1)
}

func (r *linkedRun) closeOutOfStep(ctx context.Context) error {
	slog.Info("closing a run that was cut off, as by a power cut", "source", r.source, "run", r.progress().Run)
	r.damage = errors.New("it does not match the events")
	if r.live {
		return r.closeAs(ctx, orphaned)
	}
	return r.closeAs(ctx, snapshotLost)
}

func (r *linkedRun) closeAs(ctx context.Context, why wire.Status) error {
	closing := closingMessage(r.source, r.progress().Run, why)
	closing.Number = r.progress().Next
	if err := r.publish(ctx, closing); err != nil {
		return err
	}
	return r.save(ctx)
}

// salvage ends a run from what the stream says of it, for when the snapshot is damaged or, after a
// power cut, older than the stream. It may be repeated after a crash.
func (r *linkedRun) salvage(ctx context.Context, outcome wire.Status) ([]event.Event, error) {
	open, err := r.stillOpen(ctx)
	if err != nil {
		return nil, err
	}
	state := &r.sequencer.state
	state.Offline, state.Progress.Outcome = true, &outcome
	state.Progress.Next++
	if last := open.Last; last != nil {
		state.Seq, state.Progress.At = last.Seq, wire.Moment{Number: last.Frame, Offset: last.Offset, Time: last.Time, Position: last.Position}
		if last.EndsRun() {
			return nil, nil
		}
	}
	end := r.sequencer.status(outcome)
	end.BlindSeconds, state.Progress.Blind = open.Blind.Seconds(), open.Blind.Seconds()
	return r.sequencer.number(append(open.Ends(), end)), nil
}

// stillOpen reads the run's events from the stream.
func (r *linkedRun) stillOpen(ctx context.Context) (open salvage.Run, err error) {
	reader, err := r.bus.ReadLog(ctx, bus.Events, min(r.from, r.events.Position()), []string{r.source})
	if err != nil {
		return open, err
	}
	defer reader.Close()
	for {
		message, err := reader.Next(ctx, 100*time.Millisecond)
		if message == nil {
			return open, err
		}
		if e, err := event.Unmarshal(message.Data); err == nil && e.Run == r.progress().Run {
			open.Add(e)
		}
	}
}
