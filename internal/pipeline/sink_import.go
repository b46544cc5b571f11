package pipeline

import (
	"cmp"
	"context"
	"time"

	"roadstream/internal/store/archive"
)

// importSink is the mode of a replay that adds to its outputs. Its runs change from one try to the next, as footage
// is passed over, so it goes by the archive's outbox, and the broker keeps no cursor for it.
type importSink struct {
	*replaySink
	archive *archive.Archive
	output  string // its name in the outbox
}

func newImportSink(c *copier, runs *selection, earlier *archive.Archive) *importSink {
	s := &importSink{newReplaySink(c, runs), earlier, c.target.OutboxName()}
	c.name = ""
	return s
}

func (s *importSink) write(ctx context.Context, last <-chan struct{}) (err error) {
	var current []string
	for _, run := range s.runs {
		current = append(current, run.Run)
	}
	s.cursor = cursor{From: s.first, Next: s.first, Marks: s.archive.Marks(s.output, current)}
	defer func() { err = cmp.Or(err, s.committed()) }() // a server has whatever it took before it failed
	if err := s.payDebts(ctx); err != nil || len(current) == 0 {
		s.caughtUp = err == nil
		return unlessStopped(ctx, err)
	}
	if _, err := s.resume(ctx); err != nil {
		return unlessStopped(ctx, err)
	}
	return s.copyAll(ctx, last)
}

// payDebts delivers from the files what earlier imports left owed.
func (s *importSink) payDebts(ctx context.Context) error {
	for e, err := range s.archive.Owed(s.output) {
		if err == nil {
			err = s.target.WriteEvent(ctx, e)
		}
		if err != nil {
			return err
		}
		s.cursor.Advance(e.Run, e.Seq, e.EndsRun())
		if s.unsaved = true; time.Since(s.saved) >= commitEvery {
			if err := s.commit(ctx); err != nil {
				return err
			}
		}
	}
	return s.commit(ctx)
}

func (s *importSink) committed() error {
	if s.target.IsFile() { // which says itself what it has
		return nil
	}
	if err := s.target.Output().Flush(); err != nil {
		return outputFailed(err)
	}
	s.archive.Took(s.output, s.cursor.Marks)
	return outputFailed(s.archive.SaveOutbox())
}

func (s *importSink) forget(context.Context) error { return nil }
