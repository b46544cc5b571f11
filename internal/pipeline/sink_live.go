package pipeline

import (
	"context"

	"roadstream/internal/pipeline/bus"
)

// liveSink is the mode of a pipeline that has a camera. It adds the pipeline's runs to the output.
type liveSink struct {
	tallying
	*selection
}

// newLiveSink keeps the cursor as cameras come and go, if the pipeline inherits the runs of those that went.
func newLiveSink(c *copier, runs *selection, inherits bool) *liveSink {
	runs.rename(c, !inherits, "")
	return &liveSink{tallying{copier: c}, runs}
}

func (s *liveSink) write(ctx context.Context, last <-chan struct{}) error {
	return s.persist(ctx, last, s.start)
}

func (s *liveSink) start(ctx context.Context) error {
	if err := s.load(ctx); err != nil {
		return err
	}
	s.announceMissed()
	changed, err := s.resume(ctx)
	if changed {
		s.cursor.Missed.Unsure = true
	}
	for _, run := range s.runs {
		if run.Live && !run.orphan && !s.cursor.Ended[run.Run] {
			s.cursor.Advance(run.Run, 0, false) // so that a later process knows that it was wanted from seq 1
		}
	}
	return err
}

func (s *liveSink) admit(next step) (bool, error) { return s.has(next.source, next.run), nil }

func (s *liveSink) took(taken step) {
	s.countSkipped(taken, s.wanted[taken.source] == taken.run)
	s.cursor.Advance(taken.run, taken.seq, taken.ends)
}

// check also counts the tails of the runs whose end never came.
func (s *liveSink) check(ctx context.Context) error {
	for _, run := range s.runs {
		last, known := s.cursor.LastSeq[run.Run]
		if s.cursor.Ended[run.Run] || run.orphan && !known {
			continue
		}
		var saved snapshot
		if _, err := s.bus.Load(ctx, bus.Snapshots, run.source, &saved); err != nil {
			return err
		}
		made := saved.Seq
		if s.stream == bus.Raw {
			made = uint64(saved.Progress.Next)
		}
		if saved.Progress.Run == run.Run && made > last {
			s.cursor.Missed.Skipped += made - last
		}
	}
	s.announceMissed()
	return s.missed()
}
