package pipeline

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"roadstream/internal/pipeline/bus"
	"roadstream/internal/support/jetstore"
	"roadstream/sink"
)

// Sinks writes the streams to the targets until ctx ends, or all of them have failed for good. It
// fails if any of them has ever missed something. A target that is opened again is replaced in the slice.
func Sinks(ctx context.Context, b *bus.Bus, targets []sink.Target) error {
	if err := askForRaw(ctx, b, targets); err != nil {
		return unlessStopped(ctx, err)
	}
	copiers := newCopiers(b, targets, nil, func(c *copier) mode { return &streamSink{tallying{copier: c}} })
	return errors.Join(writeAll(ctx, copiers, nil, func() {}), checkAll(ctx, copiers))
}

// streamSink is the mode of the sink command. It writes the whole stream, and counts what was evicted unread.
type streamSink struct{ tallying }

func (s *streamSink) write(ctx context.Context, last <-chan struct{}) error {
	return s.persist(ctx, last, s.start)
}

func (s *streamSink) start(ctx context.Context) error {
	if err := s.load(ctx); err != nil {
		return err
	}
	s.announceMissed()
	changed, err := s.resume(ctx)
	if changed {
		s.cursor.Missed.Unsure = true
		clear(s.cursor.LastSeq)
	}
	return err
}

func (s *streamSink) opened(reader *jetstore.Reader) {
	if s.cursor.Next == 0 {
		s.cursor.From = reader.Position()
		s.standAt(s.cursor.From)
		if s.cursor.From > 1 {
			slog.Warn("the output begins with the oldest of the "+s.unit()+" that the broker still keeps",
				"output", s.label, "earlier", s.cursor.From-1)
		}
	}
	s.arrived(delivery{evicted: reader.Evicted()})
}

// arrived counts what the broker evicted, and what a vehicle evicted before its hub had copied it.
func (s *streamSink) arrived(next delivery) {
	if next.evicted > 0 {
		s.cursor.Missed.Evicted += next.evicted
		s.cursor.Origins = nil // or the vehicles' positions would count them again
		s.standAt(s.cursor.Next + next.evicted)
	}
	if next.message != nil {
		s.cursor.Missed.Evicted += s.cursor.Origins.Uncopied(next.message)
	}
	s.announceMissed()
}

// standAt moves the cursor to a position with no message before it.
func (s *streamSink) standAt(position uint64) {
	s.cursor.Next, s.unsaved = position, true
	if position > 1 {
		s.cursor.Stored = time.Now() // a message that is found there later is from another stream
	}
}

func (s *streamSink) took(taken step) {
	s.countSkipped(taken, s.cursor.From == 1)
	s.cursor.Advance(taken.run, taken.seq, false)
	if taken.ends { // there is no end to the runs, so those that have ended are not remembered
		s.cursor.Forget(taken.run)
	}
}

func (s *streamSink) check(context.Context) error { return s.missed() }
