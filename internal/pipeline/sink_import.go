package pipeline

import (
	"context"
	"time"

	"roadstream/event"
	"roadstream/internal/store/archive"
)

// importSink is the mode of a replay that adds to its outputs. Its runs change from one try to the next, as footage
// is passed over, so it goes by the output's [archive.Outbox], and not by a cursor for one set of runs.
type importSink struct {
	*replaySink
	archive *archive.Archive
}

// newImportSink has the broker keep an outbox only for an output that cannot say itself what it has.
func newImportSink(c *copier, runs *selection, earlier *archive.Archive) *importSink {
	s := &importSink{newReplaySink(c, runs), earlier}
	c.name = ""
	if c.target.Name != "" && !earlier.Knows(c.label) {
		c.name = c.target.Name + " append"
	}
	return s
}

func (s *importSink) write(ctx context.Context, last <-chan struct{}) error {
	if err := s.start(ctx); err != nil || len(s.runs) == 0 {
		s.caughtUp = err == nil
		return unlessStopped(ctx, err)
	}
	return s.copyAll(ctx, last)
}

// start adds this import's runs to the outbox, and delivers from the files what earlier tries left there.
func (s *importSink) start(ctx context.Context) error {
	if err := s.takeOver(ctx); err != nil {
		return err
	}
	s.cursor.From, s.cursor.Next, s.cursor.Stored = s.first, s.first, time.Time{}
	var current []string
	for _, run := range s.runs {
		current = append(current, run.Run)
	}
	outbox := &s.cursor.Outbox
	if s.archive.Owe(outbox, s.label, current); len(outbox.Owed) == 0 {
		return nil
	}
	if _, err := s.resume(ctx); err != nil {
		return err
	}
	if err := s.save(ctx); err != nil {
		return err
	}
	err := s.archive.Drain(outbox, current, func(e *event.Event) error {
		if time.Since(s.saved) >= commitEvery {
			if err := s.save(ctx); err != nil {
				return err
			}
		}
		return s.target.WriteEvent(ctx, e)
	})
	if err != nil {
		return err
	}
	return s.save(ctx)
}

func (s *importSink) save(ctx context.Context) error {
	s.unsaved = true
	return s.bus.Retry(ctx, "save the outbox", s.commit)
}
