package stage

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"slices"
	"time"

	"roadstream/event"
	"roadstream/internal/bus"
	"roadstream/internal/pack"
	"roadstream/internal/wire"
)

// Output is where a sink puts things. It must be an EventOutput or a DumpOutput.
type Output interface {
	// Resume takes the last bookmark that Commit returned, or nil, and reports whether the output
	// still has all that it had then. If not, the sink replays from the beginning. Either way the
	// output may be given again what it already has, and must not repeat it.
	Resume(bookmark []byte) (intact bool, err error)
	// Flush shows readers all that has been written.
	Flush() error
	// Commit makes all that has been written durable, and returns a bookmark.
	Commit() (bookmark []byte, err error)
}

// EventOutput takes events.
type EventOutput interface {
	Output
	WriteEvent(context.Context, *event.Event) error
}

// DumpOutput takes the detector's raw boxes.
type DumpOutput interface {
	Output
	WriteClip(*wire.Clip) error
}

const (
	commitEvery = time.Second
	idleAfter   = 200 * time.Millisecond
)

// Sink copies a stream to one output. Each has its own place in the stream, so none holds back another.
type Sink struct {
	bus    *bus.Bus
	output Output
	stream bus.Stream
	name   string

	runs     map[string]string // source to the one run wanted, or to "" for any; nil wants all
	cursor   cursor
	revision uint64
	saved    time.Time
	unsaved  bool
	first    uint64 // where a replay begins
	missed   error
}

type cursor struct {
	Next     uint64            // the position of the first message not yet written
	Stored   time.Time         // of the message before it
	LastSeq  map[string]uint64 // of each unfinished run
	Bookmark []byte
}

// NewSink prepares a sink, and must come before its runs start. Under a name, the broker remembers
// its place; without one it starts from the beginning each time.
func NewSink(ctx context.Context, b *bus.Bus, name string, output Output) (*Sink, error) {
	s := &Sink{bus: b, output: output, stream: bus.Events, name: name}
	if _, dumps := output.(DumpOutput); dumps {
		s.stream = bus.Raw
		err := b.Persist(ctx, "ask for raw detections", func(ctx context.Context) error { return b.Make(ctx, bus.Raw) })
		if err != nil {
			return nil, err
		}
	}
	return s, nil
}

// Restrict makes the sink write only the given runs, and any that succeed a live one. A sink of
// files keeps a separate place for each set of runs.
func (s *Sink) Restrict(runs []*Run) {
	s.runs = map[string]string{}
	s.first = math.MaxUint64
	ids := sha256.New()
	for _, run := range runs {
		id, from := run.record.Run, run.record.EventsFrom
		if run.record.Live {
			id = ""
		}
		if s.stream == bus.Raw {
			from = run.record.RawFrom
		}
		s.runs[run.source.Name()] = id
		s.first = min(s.first, from)
		fmt.Fprintln(ids, run.source.Name(), id)
	}
	if s.name != "" {
		s.name += fmt.Sprintf(" %.8x", ids.Sum(nil))
	}
}

// Write copies until ctx ends, or until last is closed and the sink has caught up.
func (s *Sink) Write(ctx context.Context, last <-chan struct{}) error {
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
	if err := s.resume(ctx); err != nil {
		return unlessStopped(ctx, err)
	}
	err := s.bus.Persist(ctx, "read the "+s.stream.String()+" stream", func(ctx context.Context) error {
		return s.copy(ctx, last)
	})
	if ctx.Err() == nil {
		return cmp.Or(err, s.missed)
	}
	parting, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	if err := s.commit(parting); bus.IsFatal(err) {
		return err
	}
	return nil // with an older place in the broker, the output still finds its own
}

func (s *Sink) key() string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(s.name))) }

func (s *Sink) resume(ctx context.Context) error {
	var saved cursor
	if s.name != "" {
		err := s.bus.Persist(ctx, "read the sink's place", func(ctx context.Context) (err error) {
			s.revision, err = s.bus.Get(ctx, bus.Cursors, s.key(), &saved)
			return err
		})
		if err != nil {
			return err
		}
	}
	return s.moveTo(saved)
}

func (s *Sink) moveTo(place cursor) error {
	intact, err := s.output.Resume(place.Bookmark)
	if s.cursor = place; !intact || place.LastSeq == nil {
		s.cursor = cursor{Next: s.first, LastSeq: map[string]uint64{}}
	}
	s.unsaved = true // so that a crash in the first write finds a bookmark
	return err
}

// rewindIfRewritten keeps the sink from waiting at a position that now means something else.
func (s *Sink) rewindIfRewritten(ctx context.Context) error {
	if s.stream == bus.Raw {
		if err := s.bus.Make(ctx, bus.Raw); err != nil {
			return err
		}
	}
	if s.cursor.Stored.IsZero() {
		return nil
	}
	rewritten, err := s.bus.Rewritten(ctx, s.stream, s.cursor.Next-1, s.cursor.Stored)
	if !rewritten {
		return err
	}
	slog.Warn("the broker has lost messages that this sink had read; reading what it has from the start")
	s.first = 0
	return bus.Fatal(s.moveTo(cursor{}))
}

func (s *Sink) copy(ctx context.Context, last <-chan struct{}) error {
	if err := s.rewindIfRewritten(ctx); err != nil {
		return err
	}
	if err := s.commit(ctx); err != nil {
		return err
	}
	reader, err := s.bus.ReadLog(ctx, s.stream, s.cursor.Next, slices.Collect(maps.Keys(s.runs)))
	if err != nil {
		return err
	}
	defer reader.Close()
	for {
		finishing := closed(last)
		message, err := reader.Next(ctx, idleAfter)
		if err != nil {
			return err
		}
		if message == nil && finishing {
			return s.commit(ctx)
		}
		if message != nil {
			if err := s.write(ctx, message); err != nil {
				return err
			}
		}
		if time.Since(s.saved) > commitEvery {
			if err := s.commit(ctx); err != nil {
				return err
			}
		}
	}
}

func closed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

func (s *Sink) write(ctx context.Context, message *bus.Message) (err error) {
	switch output := s.output.(type) {
	case EventOutput:
		if e, malformed := event.Unmarshal(message.Data); malformed != nil {
			refuse(s.stream, malformed)
		} else if s.wants(e.Source, e.Run) {
			if err = output.WriteEvent(ctx, e); err == nil {
				s.count(e.Source, e.Run, e.Seq, e.EndsRun())
			}
		}
	case DumpOutput:
		if clip, malformed := wire.Unmarshal(message.Data); malformed != nil {
			refuse(s.stream, malformed)
		} else if s.wants(clip.Source, clip.Run) {
			if err = output.WriteClip(clip); err == nil {
				s.count(clip.Source, clip.Run, uint64(clip.Number)+1, clip.EndsRun())
			}
		}
	}
	if err != nil {
		if ctx.Err() != nil {
			return err
		}
		return bus.Fatal(err)
	}
	s.cursor.Next, s.cursor.Stored, s.unsaved = message.Position+1, message.Stored, true
	if message.More {
		return nil
	}
	return bus.Fatal(s.output.Flush())
}

func (s *Sink) wants(source, run string) bool {
	wanted := s.runs[source]
	return wanted == "" || wanted == run
}

// count notices messages that passed the stream's limits before the sink came to them.
func (s *Sink) count(source, run string, seq uint64, ends bool) {
	last, known := s.cursor.LastSeq[run]
	if (known || s.runs[source] == run) && seq > last+1 {
		s.missed = fmt.Errorf("the output lacks %d messages of %s, which the broker did not keep for long enough", seq-last-1, source)
		slog.Error(s.missed.Error())
	}
	if !known && len(s.cursor.LastSeq) == pack.MaxItems {
		clear(s.cursor.LastSeq) // of runs that never ended
	}
	if s.cursor.LastSeq[run] = seq; ends {
		delete(s.cursor.LastSeq, run)
	}
}

// commit moves the broker's note of the sink's place only after the output is durable.
func (s *Sink) commit(ctx context.Context) (err error) {
	if !s.unsaved {
		return nil
	}
	if s.cursor.Bookmark, err = s.output.Commit(); err != nil {
		return bus.Fatal(err)
	}
	if s.name != "" {
		if s.revision, err = s.bus.Put(ctx, bus.Cursors, s.key(), s.cursor); err != nil {
			return err
		}
	}
	s.saved, s.unsaved = time.Now(), false
	return nil
}

// Forget removes the broker's note of the sink's place.
func (s *Sink) Forget(ctx context.Context) error {
	return s.bus.Persist(ctx, "forget the sink's place", func(ctx context.Context) error {
		return s.bus.Delete(ctx, bus.Cursors, s.key(), s.revision)
	})
}
