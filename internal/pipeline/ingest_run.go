package pipeline

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"strings"

	"roadstream/event"
	"roadstream/internal/clip/wire"
	"roadstream/internal/pipeline/bus"
	"roadstream/internal/support/pack"
)

// Source is a video, a camera or a dump.
type Source interface {
	Name() string
	// Live sources do not wait for the pipeline, and cannot be resumed.
	Live() bool
	// Detected sources bring boxes in place of images.
	Detected() bool
	// Fingerprint is equal for sources that give equal clips.
	Fingerprint() string
	// Clips yields a run's clips from the given number on. The last is an end marker, unless ctx
	// ends first and the source is not live.
	Clips(ctx context.Context, from int) iter.Seq[*wire.Clip]
}

// A resumer is a Source that finds its place sooner if it is told the last frame of the clips before.
type resumer interface {
	ClipsAfter(ctx context.Context, from, frame int) iter.Seq[*wire.Clip]
}

// Run is one pass over a source. Whoever has it holds the lease on the source's name.
type Run struct {
	bus      *bus.Bus
	name     string // of the source
	source   Source // nil for an orphan, which can only be closed
	lease    *bus.Lease
	record   runRecord
	revision uint64
	appended bool                        // it is part of an import
	settings map[string]string           // ingest's
	blind    float64                     // seconds, once it has ended
	room     func(context.Context) error // if set, it is called before each clip is sent, and may wait
}

// Claim takes a source's name, and resumes its unfinished run if that has the same content and
// settings. Otherwise it closes that run and makes a new one.
func Claim(ctx context.Context, b *bus.Bus, source Source, settings string) (*Run, error) {
	if limit := b.MaxPayload(); limit < pack.MaxBytes {
		return nil, fmt.Errorf("the broker's max_payload is %d bytes, too small for clips: "+
			"set \"max_payload: 8MB\" in its configuration, or use `roadstream broker`", limit)
	}
	lease, err := b.Acquire(ctx, ingestLease(source.Name()))
	if errors.As(err, new(*bus.HeldError)) {
		return nil, fmt.Errorf("cannot use the source name %q: %w; give another with NAME=SOURCE", source.Name(), err)
	}
	if err != nil {
		return nil, err
	}
	run := &Run{bus: b, name: source.Name(), source: source, lease: lease}
	if err := run.open(ctx, source.Fingerprint()+" "+settings); err != nil {
		lease.Release()
		return nil, err
	}
	return run, nil
}

func (r *Run) open(ctx context.Context, fingerprint string) error {
	var reached progress
	err := r.bus.Retry(ctx, "read the state of "+r.name, func(ctx context.Context) (err error) {
		r.record = runRecord{}
		r.revision, err = r.bus.Get(ctx, bus.Runs, r.name, &r.record)
		if err == nil && r.record.Started {
			reached, err = progressOf(ctx, r.bus, r.name, r.record.Run)
		}
		return err
	})
	if err != nil {
		return err
	}
	end := reached.Outcome
	abandoned := end != nil && (end.Cause == event.Replaced || end.Cause == event.SnapshotLost)
	if r.record.Fingerprint == fingerprint && !r.source.Live() && !abandoned {
		return nil
	}
	r.record.Fingerprint = fingerprint
	return r.restart(ctx)
}

// restart closes the source's run, and records a new one.
func (r *Run) restart(ctx context.Context) error {
	next := runRecord{Run: strings.ToLower(rand.Text()[:16]), Fingerprint: r.record.Fingerprint, Live: r.source.Live()}
	err := r.bus.Retry(ctx, "find the end of the streams", func(ctx context.Context) error {
		var errs [2]error
		next.EventsFrom, errs[0] = r.bus.NextPosition(ctx, bus.Events)
		next.RawFrom, errs[1] = r.bus.NextPosition(ctx, bus.Raw)
		return errors.Join(errs[:]...)
	})
	if err != nil {
		return err
	}
	if r.record.Started {
		slog.Info("closing an earlier run, and starting anew", "source", r.name, "run", r.record.Run)
		if err := r.Close(ctx, replaced); err != nil {
			return err
		}
	}
	r.record = next
	return r.save(ctx)
}

func (r *Run) save(ctx context.Context) error {
	return r.bus.Retry(ctx, "record the run of "+r.name, func(ctx context.Context) (err error) {
		r.revision, err = r.bus.Put(ctx, bus.Runs, r.name, r.record)
		if err != nil || !r.record.Started {
			return err
		}
		return r.bus.Sync(ctx, bus.Now) // so that the next boot knows of any run that has events
	})
}

// Close ends the run as failed, wherever it is, and waits until its tubes have ended. It does
// nothing to a run that has ended or has not started.
func (r *Run) Close(ctx context.Context, why wire.Status) error {
	if !r.record.Started {
		return nil
	}
	window, err := r.openWindow(ctx, func(int) {})
	if err != nil {
		return err
	}
	defer window.close()
	if window.reached.Outcome != nil {
		return nil
	}
	r.bus.Signal(startedTopic, r.name)
	closing := closingMessage(r.name, r.record.Run, why)
	if err := window.send(ctx, bus.Labelled, closing); err != nil {
		return err
	}
	return window.wait(ctx, 0)
}

// The reasons for which a run is closed before its source has ended it.
var (
	interrupted  = *wire.Failure(event.Interrupted, "interrupted before the end").Status
	replaced     = *wire.Failure(event.Replaced, "it was left unfinished, and another run has taken its place").Status
	orphaned     = *wire.Failure(event.Orphaned, "ingest stopped without ending the run").Status
	snapshotLost = *wire.Failure(event.SnapshotLost, "tube's snapshot of the run was damaged").Status
)

func closingMessage(source, run string, why wire.Status) *wire.Clip {
	return &wire.Clip{Source: source, Run: run, Closes: true, Status: &why}
}

// Forget lets the next Claim start afresh. Until then, a run that has ended resumes at its end, so
// a process that is killed just before it exits does not replay its files.
func (r *Run) Forget(ctx context.Context) error {
	return r.bus.Retry(ctx, "forget the run of "+r.name, func(ctx context.Context) error {
		return r.bus.Delete(ctx, bus.Runs, r.name, r.revision)
	})
}
