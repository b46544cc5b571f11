package pipeline

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"roadstream/event"
	"roadstream/internal/clip/wire"
	"roadstream/internal/pipeline/bus"
	"roadstream/internal/support/pack"
)

const (
	// MaxWindow is the most clips that ingest may have in flight for one source.
	MaxWindow = 256
	// While clips are queueing, one snapshot covers several.
	clipsPerSnapshot = 8
	// orphanAfter is how long a live source's ingest may be out of reach before its run is closed.
	orphanAfter = 10 * time.Second
	rawRecheck  = 250 * time.Millisecond
)

// linkedRun is tube's work on one run. It publishes, then saves a snapshot, then acknowledges.
type linkedRun struct {
	bus       *bus.Bus
	source    string
	live      bool
	from      uint64 // none of the run's events is before this position
	sequencer *sequencer
	revision  uint64
	damage    error // why the snapshot cannot be used

	events, raw *bus.Log
	rawChecked  time.Time

	early      map[int]arrival // clips that wait for an earlier one
	applied    []*bus.Message  // not yet covered by a snapshot
	ingestSeen time.Time
}

type arrival struct {
	clip    *wire.Clip
	message *bus.Message
}

// loadRun returns nil if the source has no run under way.
func loadRun(ctx context.Context, b *bus.Bus, source, watch string, linking Linking) (*linkedRun, error) {
	var current runRecord
	if _, err := b.Get(ctx, bus.Runs, source, &current); err != nil || !current.Started {
		return nil, err
	}
	var saved snapshot
	revision, err := b.Get(ctx, bus.Snapshots, source, &saved)
	if err != nil {
		return nil, err
	}
	var damage error
	if revision != 0 && saved.Progress.Run == "" {
		damage = errors.New("it cannot be decoded")
		saved.Progress, err = progressOf(ctx, b, source, current.Run) // which is what ingest sees of it
		if err != nil {
			return nil, err
		}
		saved.Watch = watch
	}
	if saved.Progress.Run != current.Run {
		saved = snapshot{Progress: progress{Run: current.Run}, Watch: watch}
	}
	if saved.Progress.Outcome != nil {
		if current.Live { // its ingest died, or it would have removed the record
			showOnline(source, true, saved)
		}
		return nil, nil
	}
	sequencer, err := newSequencer(source, current.Live, saved, linking)
	if err != nil {
		damage = err
		sequencer, err = newSequencer(source, current.Live, snapshot{Progress: saved.Progress, Seq: saved.Seq}, linking)
	}
	if err != nil {
		return nil, bus.Fatal(err)
	}
	return &linkedRun{
		bus: b, source: source, live: current.Live, from: current.EventsFrom,
		sequencer: sequencer, revision: revision, damage: damage,
		early: map[int]arrival{}, ingestSeen: time.Now(),
	}, nil
}

func (r *linkedRun) progress() progress { return r.sequencer.state.Progress }

func (r *linkedRun) link(ctx context.Context) (err error) {
	if r.progress().Next > 0 {
		showOnline(r.source, r.live, r.sequencer.state)
	}
	r.events, err = r.bus.OpenLog(ctx, bus.Events, r.source)
	if err != nil {
		return err
	}
	queue, err := r.bus.Created(ctx, bus.Labelled)
	if err != nil {
		return err
	}
	if r.damage == nil && r.outOfStep(queue) {
		return r.closeOutOfStep(ctx)
	}
	r.sequencer.state.Queue = queue
	if r.damage != nil && (r.progress().Next > 0 || r.events.Has(r.progress().Run, 1)) {
		return r.closeDamaged(ctx)
	}
	r.damage = nil // nothing has come of the run yet, so it needs no snapshot
	// The queue's order decides between two answers for a clip, and is the same after a crash.
	reader, err := r.bus.ReadQueue(ctx, bus.Labelled, r.source)
	if err != nil {
		return err
	}
	defer reader.Close()
	for r.progress().Outcome == nil {
		message, err := reader.Next(ctx, time.Second)
		switch {
		case err != nil:
		case message == nil:
			err = errors.Join(r.commit(ctx), r.closeIfOrphaned(ctx))
		default:
			err = r.receive(ctx, message)
		}
		if err != nil {
			return err
		}
	}
	return reader.Discard(ctx)
}

func (r *linkedRun) receive(ctx context.Context, message *bus.Message) error {
	r.ingestSeen = time.Now()
	if err := r.admit(ctx, message); err != nil {
		return err
	}
	for r.progress().Outcome == nil {
		next, arrived := r.early[r.progress().Next]
		if !arrived {
			break
		}
		delete(r.early, r.progress().Next)
		if err := r.publish(ctx, next.clip); err != nil {
			return err
		}
		r.applied = append(r.applied, next.message)
	}
	if message.More && len(r.applied) < clipsPerSnapshot && r.progress().Outcome == nil {
		return nil
	}
	return r.commit(ctx)
}

// admit gives a clip its place in the order, or drops it.
func (r *linkedRun) admit(ctx context.Context, message *bus.Message) error {
	clip, err := wire.Unmarshal(message.Data)
	if err != nil {
		refuse(bus.Labelled, err)
		message.Ack()
		return nil
	}
	if clip.Run != r.progress().Run {
		var current runRecord
		if _, err := r.bus.Get(ctx, bus.Runs, r.source, &current); err != nil {
			return err
		}
		if current.Run != r.progress().Run {
			return errors.New("the run has been replaced")
		}
		message.Ack()
		return nil
	}
	next := r.progress().Next
	if clip.Closes {
		clip.Number = next
	}
	if _, twice := r.early[clip.Number]; twice || clip.Number < next || clip.Number > next+MaxWindow {
		message.Ack()
		return nil
	}
	r.early[clip.Number] = arrival{clip, message}
	return nil
}

func (r *linkedRun) eventsOf(ctx context.Context, clip *wire.Clip) ([]event.Event, error) {
	if clip.Closes && (r.damage != nil || r.events.Has(clip.Run, r.sequencer.state.Seq+1)) {
		return r.salvage(ctx, *clip.Status)
	}
	events, err := r.sequencer.apply(ctx, clip)
	if err != nil && ctx.Err() == nil {
		return nil, bus.Fatal(err)
	}
	return events, err
}

func (r *linkedRun) publish(ctx context.Context, clip *wire.Clip) error {
	events, err := r.eventsOf(ctx, clip)
	if err != nil {
		return err
	}
	entries := make([]bus.Entry, len(events))
	for i, e := range events {
		message, err := event.Marshal(&e)
		if err != nil {
			return bus.Fatal(err)
		}
		if e.Setup != nil {
			if _, err := r.bus.Put(ctx, bus.Setups, r.source, msgpack.RawMessage(message)); err != nil {
				return err
			}
		}
		entries[i] = bus.Entry{Subject: e.Subject(), Run: e.Run, Number: e.Seq, Message: message}
	}
	if err := r.events.Append(ctx, entries...); err != nil {
		return err
	}
	// An alert is then sent at once. And no snapshot outlives a power cut that takes its run's first or last event.
	if slices.ContainsFunc(events, r.isUrgent) {
		if err := r.bus.Sync(ctx, bus.Now); err != nil {
			return err
		}
	}
	for i := range events {
		observe(&events[i], r.live)
	}
	showOnline(r.source, r.live, r.sequencer.state)
	if outcome := r.progress().Outcome; outcome != nil && !clip.EndsRun() {
		refused := clip // it is from a worker that was refused, so only the run's end is passed on
		clip = closingMessage(r.source, refused.Run, *outcome)
		clip.Number = refused.Number
	}
	return r.publishRaw(ctx, clip)
}

func (r *linkedRun) isUrgent(e event.Event) bool {
	return e.Seq == 1 || e.EndsRun() || r.live && e.Type.Raises()
}

// publishRaw passes a clip on to the dump sinks, if there are any.
func (r *linkedRun) publishRaw(ctx context.Context, clip *wire.Clip) (err error) {
	if r.raw == nil {
		if time.Since(r.rawChecked) < rawRecheck {
			return nil
		}
		r.rawChecked = time.Now()
		if position, err := r.bus.NextPosition(ctx, bus.Raw); position == 0 {
			return err
		}
		r.raw, err = r.bus.OpenLog(ctx, bus.Raw, r.source)
		if err != nil {
			return err
		}
	}
	message, err := pack.Marshal(clip)
	if err != nil {
		return bus.Fatal(err)
	}
	return r.raw.Append(ctx, bus.Entry{Subject: bus.Raw.Subject(r.source), Run: clip.Run, Number: uint64(clip.Number), Message: message})
}

func (r *linkedRun) commit(ctx context.Context) error {
	if len(r.applied) == 0 {
		return nil
	}
	return r.save(ctx)
}

func (r *linkedRun) save(ctx context.Context) error {
	saved, err := r.sequencer.snapshot()
	if err != nil {
		return bus.Fatal(err)
	}
	r.revision, err = r.bus.Replace(ctx, bus.Snapshots, r.source, saved, r.revision)
	if err != nil {
		return err
	}
	r.bus.Signal(progressTopic(r.source), saved.Progress)
	for _, message := range r.applied {
		message.Ack()
	}
	r.applied = nil
	return nil
}

// closeIfOrphaned ends a live run whose ingest is gone. It does so through the queue, so that a tube
// which recomputes after a crash ends the run at the same place.
func (r *linkedRun) closeIfOrphaned(ctx context.Context) error {
	if !r.live {
		return nil
	}
	held, err := r.bus.Held(ctx, ingestLease(r.source))
	if held {
		r.ingestSeen = time.Now()
	}
	if err != nil || time.Since(r.ingestSeen) < orphanAfter {
		return err
	}
	message, err := pack.Marshal(closingMessage(r.source, r.progress().Run, orphaned))
	if err != nil {
		return bus.Fatal(err)
	}
	return r.bus.Publish(ctx, bus.Labelled, r.source, message)
}
