package pipeline

import (
	"context"
	"fmt"
	"slices"

	"roadstream/internal/pipeline/bus"
)

// maxFilters bounds the subjects of one reader, since the broker tries each on every message.
const maxFilters = 100

// incompleteError says that a source must be replayed from its beginning.
type incompleteError struct{ source, why string }

func (e *incompleteError) Error() string {
	return fmt.Sprintf("the replay of %s is incomplete: %s", e.source, e.why)
}

// replaySink is the mode of a pipeline of files, whose output is to hold their runs whole, in order, and nothing
// else. It takes only the next message of the next run, and stops at any other, since a replay can be made again.
type replaySink struct {
	*copier
	*selection
	due int // all runs before this one have ended
}

func newReplaySink(c *copier, runs *selection) *replaySink {
	runs.rename(c, true, c.target.FilterName()) // the output must not be partly of one filter and partly of another
	if len(c.sources) > maxFilters {
		c.sources = nil // admit picks them out
	}
	return &replaySink{copier: c, selection: runs}
}

func (s *replaySink) write(ctx context.Context, last <-chan struct{}) error {
	if err := s.takeOver(ctx); err != nil {
		return unlessStopped(ctx, err)
	}
	// A cursor of the first release says which runs have ended only by their order.
	begun := slices.IndexFunc(s.runs, func(run selectedRun) bool { return s.cursor.LastSeq[run.Run] > 0 })
	for _, run := range s.runs[:max(begun, 0)] {
		s.cursor.End(run.Run)
	}
	if _, err := s.resume(ctx); err != nil {
		return unlessStopped(ctx, err)
	}
	return s.copyAll(ctx, last)
}

// latestKey is where the broker notes which replay's cursor describes a file.
func (s *replaySink) latestKey() string { return keyOf("latest " + s.target.Name) }

// takeOver loads the cursor, and first drops that of the replay that last wrote to the same files. That one could
// still match them after this replay has written more, and would then vouch for videos that are not its own.
func (s *replaySink) takeOver(ctx context.Context) error {
	if s.name == "" || !s.target.IsFile() {
		return s.load(ctx)
	}
	err := s.bus.Retry(ctx, "drop an earlier replay's cursor", func(ctx context.Context) error {
		var latest string
		if _, err := s.bus.Get(ctx, bus.Cursors, s.latestKey(), &latest); err != nil || latest == keyOf(s.name) {
			return err
		}
		if latest != "" {
			if err := s.drop(ctx, latest); err != nil {
				return err
			}
		}
		_, err := s.bus.Put(ctx, bus.Cursors, s.latestKey(), keyOf(s.name))
		return err
	})
	if err != nil {
		return err
	}
	return s.load(ctx)
}

func (s *replaySink) admit(next step) (bool, error) {
	last := s.cursor.LastSeq[next.run]
	if !s.has(next.source, next.run) || s.cursor.Ended[next.run] || next.seq <= last {
		return false, nil
	}
	if due, _ := s.dueRun(); due.Run != next.run || next.seq != last+1 {
		return false, bus.Fatal(s.lacks(due))
	}
	return true, nil
}

func (s *replaySink) took(taken step) { s.cursor.Advance(taken.run, taken.seq, taken.ends) }

func (s *replaySink) check(context.Context) error {
	if due, found := s.dueRun(); found {
		return s.lacks(due)
	}
	return nil
}

// dueRun returns the first run that the output does not have to its end.
func (s *replaySink) dueRun() (run selectedRun, found bool) {
	for ; s.due < len(s.runs); s.due++ {
		if !s.cursor.Ended[s.runs[s.due].Run] {
			return s.runs[s.due], true
		}
	}
	return run, false
}

func (s *replaySink) lacks(run selectedRun) error {
	const why = "%s lacks its %s from number %d on, and the broker does not have them in order"
	return &incompleteError{run.source, fmt.Sprintf(why, s.label, s.unit(), s.cursor.LastSeq[run.Run]+1)}
}

func (s *replaySink) forget(ctx context.Context) error {
	if err := s.copier.forget(ctx); err != nil {
		return err
	}
	return s.bus.Retry(ctx, "forget the replay", func(ctx context.Context) error { return s.drop(ctx, s.latestKey()) })
}

func (s *replaySink) drop(ctx context.Context, key string) error {
	revision, err := s.bus.Get(ctx, bus.Cursors, key, new(any))
	if err != nil {
		return err
	}
	return s.bus.Delete(ctx, bus.Cursors, key, revision)
}
