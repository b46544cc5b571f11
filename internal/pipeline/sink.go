package pipeline

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"roadstream/event"
	"roadstream/internal/clip/wire"
	"roadstream/internal/pipeline/bus"
	"roadstream/internal/store/archive"
	"roadstream/internal/store/filter"
	"roadstream/internal/support/jetstore"
	"roadstream/sink"
)

const (
	commitEvery = time.Second
	// maxFilters bounds the subjects of one reader, since the broker tries each on every message.
	maxFilters = 100
)

// Sinks writes the streams to the targets until ctx ends, or all of them have failed for good. It
// fails if any of them has ever missed something. A target that is opened again is replaced in the slice.
func Sinks(ctx context.Context, b *bus.Bus, targets []sink.Target) error {
	if err := askForRaw(ctx, b, targets); err != nil {
		return unlessStopped(ctx, err)
	}
	sinks := newSinks(b, targets)
	errs := writeAll(ctx, sinks, nil, func() {})
	for _, s := range sinks {
		errs = append(errs, s.missed())
	}
	return errors.Join(errs...)
}

// askForRaw must come before the runs start whose raw detections a target wants.
func askForRaw(ctx context.Context, b *bus.Bus, targets []sink.Target) error {
	if !wantRaw(targets) {
		return nil
	}
	return b.Retry(ctx, "ask for raw detections", func(ctx context.Context) error { return b.Make(ctx, bus.Raw) })
}

func wantRaw(targets []sink.Target) bool {
	return slices.ContainsFunc(targets, func(t sink.Target) bool { return t.Clips != nil })
}

func newSinks(b *bus.Bus, targets []sink.Target) (sinks []*Sink) {
	for i, target := range targets {
		s := &Sink{bus: b, target: &targets[i], stream: bus.Events, name: target.Name, label: target.String(), review: filter.Caveats{Filter: target.Only}}
		if target.Clips != nil {
			s.stream = bus.Raw
		}
		s.backlog.unread.Store(true)
		sinks = append(sinks, s)
	}
	return sinks
}

// writeAll returns each sink's error. It calls giveUp as soon as going on is of no use.
func writeAll(ctx context.Context, sinks []*Sink, last <-chan struct{}, giveUp func()) []error {
	var (
		group   sync.WaitGroup
		working atomic.Int32
		errs    = make([]error, len(sinks))
	)
	working.Store(int32(len(sinks)))
	for i, s := range sinks {
		group.Go(func() {
			errs[i] = s.Write(ctx, last)
			switch others := working.Add(-1); {
			case errs[i] == nil || ctx.Err() != nil:
			case others == 0 || errors.As(errs[i], new(*incompleteError)):
				giveUp()
			default:
				slog.Error("an output has failed; the others go on", "error", errs[i])
			}
		})
	}
	group.Wait()
	return errs
}

// Sink copies a stream to one output. Each has its own cursor in the stream, so none holds back another.
type Sink struct {
	bus    *bus.Bus
	target *sink.Target
	stream bus.Stream
	name   string         // of its cursor
	label  string         // in messages
	review filter.Caveats // of the target's filter

	runs   []wantedRun       // nil wants all
	wanted map[string]string // source to the one run wanted, or to "" for any
	first  uint64            // none of the runs has a message before this position
	replay bool              // the output is to hold the runs whole, in order, and nothing else
	ahead  int               // how many messages it reads ahead of the output

	archive *archive.Archive // set in an import

	cursor   cursor
	revision uint64
	saved    time.Time
	unsaved  bool

	ended     map[string]bool // the wanted runs whose end the output has
	due       int             // in a replay, all runs before this one have ended
	announced uint64          // how much of what was missed is in the log and the metric
	caughtUp  bool            // with the last message that will be published

	backlog   backlog
	failing   atomic.Bool
	busySince atomic.Pointer[time.Time]
}

type wantedRun struct {
	source, id   string
	live, orphan bool
}

// Restrict makes the sink write only the given runs, and any that succeed a live one. It keeps a
// separate cursor for each set of runs, but one that inherits keeps its cursor as cameras come and go.
func (s *Sink) Restrict(runs []*Run, replay, inherits bool) {
	s.wanted, s.first, s.replay = map[string]string{}, math.MaxUint64, replay && !s.isViewer()
	ids := sha256.New()
	for _, run := range runs {
		s.runs = append(s.runs, wantedRun{run.name, run.record.Run, run.record.Live, run.source == nil})
		id, from := run.record.Run, run.record.EventsFrom
		if run.record.Live {
			id = ""
		} else {
			s.ahead = maxBacklogMessages
		}
		if s.stream == bus.Raw {
			from = run.record.RawFrom
		}
		s.wanted[run.name] = id
		s.first = min(s.first, max(from, 1))
		if !inherits || !run.record.Live {
			fmt.Fprintln(ids, run.name, id)
		}
	}
	if replay { // whose output must not be partly of one filter and partly of another
		fmt.Fprint(ids, s.target.FilterName())
	}
	if s.name != "" {
		s.name += fmt.Sprintf(" %.8x", ids.Sum(nil))
	}
}

func (s *Sink) isViewer() bool {
	_, views := s.target.Events.(Viewer)
	return views
}

// Write copies until ctx ends, or until last is closed and the sink has caught up.
func (s *Sink) Write(ctx context.Context, last <-chan struct{}) (err error) {
	defer s.watch()()
	defer func() {
		s.failing.Store(err != nil && !errors.As(err, new(*incompleteError)))
		s.backlog.unread.Store(false) // nothing waits for an output that has stopped
	}()
	if s.name != "" {
		lease, err := s.bus.Acquire(ctx, "sink "+s.key())
		if errors.As(err, new(*bus.HeldError)) {
			return fmt.Errorf("%w; if that is another machine, tell the two apart with --name", err)
		}
		if err != nil {
			return unlessStopped(ctx, err)
		}
		defer lease.Release()
	}
	if viewer, views := s.target.Events.(Viewer); views {
		stop, err := s.view(viewer)
		if err != nil {
			return err
		}
		defer stop()
	}
	if err := s.load(ctx); err != nil {
		return unlessStopped(ctx, err)
	}
	if s.archive != nil && s.cursor.Owed == "" { // an import with nothing new
		s.caughtUp = true
		return nil
	}
	if err := s.resume(ctx); err != nil {
		return unlessStopped(ctx, err)
	}
	if s.archive != nil {
		if err := s.payOwed(ctx); err != nil || len(s.runs) == 0 {
			s.caughtUp = err == nil
			return unlessStopped(ctx, err)
		}
	}
	return s.persist(ctx, last)
}

func (s *Sink) copyAll(ctx context.Context, last <-chan struct{}) error {
	err := s.bus.Retry(ctx, "read the "+s.stream.String()+" stream", func(ctx context.Context) error {
		return s.copy(ctx, last)
	})
	if ctx.Err() == nil {
		return err
	}
	stopping, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	if s.runs == nil && s.bus.Connected() { // for what was evicted while the output kept the sink waiting
		if reader, err := s.openReader(stopping); err == nil {
			reader.Close()
		}
	}
	if err := s.commit(stopping); bus.IsFatal(err) {
		return err
	}
	return nil // with an older cursor in the broker, the output still finds its own
}

func (s *Sink) openReader(ctx context.Context) (*jetstore.Reader, error) {
	if err := s.rewindIfRewritten(ctx); err != nil {
		return nil, err
	}
	sources := slices.Collect(maps.Keys(s.wanted))
	if s.replay && len(sources) > maxFilters {
		sources = nil // admit picks them out
	}
	reader, err := s.bus.ReadLog(ctx, s.stream, s.cursor.Next, sources)
	if err != nil {
		return nil, err
	}
	if s.cursor.Next == 0 {
		s.cursor.From = reader.Position()
		s.standAt(s.cursor.From)
		if s.cursor.From > 1 && s.runs == nil && !s.isViewer() {
			slog.Warn("the output begins with the oldest of the "+s.unit()+" that the broker still keeps", "output", s.label, "earlier", s.cursor.From-1)
		}
	}
	s.passOver(reader.Evicted())
	return reader, nil
}

func (s *Sink) copy(ctx context.Context, last <-chan struct{}) error {
	reader, err := s.openReader(ctx)
	if err != nil {
		return err
	}
	defer reader.Close()
	if err := s.commit(ctx); err != nil {
		return err
	}
	take, stop := s.backlog.fill(ctx, reader, s.ahead, last)
	defer stop()
	for !s.caughtUp {
		next := take()
		if next.err != nil {
			return next.err
		}
		if err := s.deliver(ctx, next); err != nil {
			return err
		}
		s.caughtUp = next.final
	}
	return nil
}

func (s *Sink) deliver(ctx context.Context, next delivery) error {
	s.busySince.Store(new(time.Now()))
	defer s.busySince.Store(nil)
	s.passOver(next.evicted)
	if next.message != nil {
		s.noteUncopied(next.message)
		if err := s.write(ctx, next.message); err != nil {
			return err
		}
	}
	if !next.final && time.Since(s.saved) < commitEvery {
		return nil
	}
	if err := s.commit(ctx); err != nil {
		return err
	}
	if s.failing.Swap(false) {
		slog.Info("an output works again", "output", s.label)
	}
	return nil
}

func (s *Sink) write(ctx context.Context, message *bus.Message) error {
	if viewer, views := s.target.Events.(Viewer); views {
		viewer.Stored(message.Stored)
	}
	place, write, err := s.decode(ctx, message.Data)
	if err != nil {
		refuse(s.stream, err)
	} else if err := s.offer(ctx, place, write); err != nil {
		return err
	}
	s.cursor.Next, s.cursor.Stored, s.unsaved = message.Position+1, message.Stored, true
	if message.More || s.backlog.bytes.Load() > 0 && s.ahead > 0 {
		return nil
	}
	return outputFailed(s.target.Output().Flush())
}

// decode returns a message's place in its run, and the call that gives it to the output.
func (s *Sink) decode(ctx context.Context, data []byte) (place step, write func() error, err error) {
	if s.stream == bus.Raw {
		clip, err := wire.Unmarshal(data)
		if err != nil {
			return place, nil, err
		}
		place = step{clip.Source, clip.Run, uint64(clip.Number) + 1, clip.EndsRun()}
		return place, func() error { return s.target.Clips.WriteClip(clip) }, nil
	}
	e, err := event.Unmarshal(data)
	if err != nil {
		return place, nil, err
	}
	s.review.CheckSetup(e)
	return step{e.Source, e.Run, e.Seq, e.EndsRun()}, func() error { return s.target.WriteEvent(ctx, e) }, nil
}

func (s *Sink) offer(ctx context.Context, place step, write func() error) error {
	if admitted, err := s.admit(place); !admitted {
		return err
	}
	err := write()
	switch {
	case err == nil:
		s.note(place)
		return nil
	case ctx.Err() != nil:
		return err
	}
	return outputFailed(err)
}
