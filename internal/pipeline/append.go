package pipeline

import (
	"context"
	"slices"
	"strings"
	"time"

	"roadstream/event"
	"roadstream/internal/clip/wire"
	"roadstream/internal/store/archive"
)

// An import is a replay that adds to its outputs. Its set of runs changes from one try to the next, as
// footage is passed over, so its sinks cannot go by a cursor for that set. Files of events say themselves
// what they have. Any other output has one cursor for all imports, which lists the runs that it is owed.

// settle makes the outputs ready for the runs, and puts those first that have already begun.
func (p Pipeline) settle(ctx context.Context, runs []*Run) error {
	var sources []string
	for _, run := range runs {
		sources, run.appended = append(sources, run.name), true
		if p.Archive.Ended(run.record.Run) { // so it was not whole, or it would have been passed over
			if err := run.restart(ctx); err != nil {
				return err
			}
		}
	}
	slices.SortStableFunc(runs, func(a, b *Run) int { return turnOf(a) - turnOf(b) })
	p.Archive.Report(sources, p.setupFor)
	return p.Archive.Settle(ctx, idsOf(runs))
}

func turnOf(run *Run) int {
	if run.record.Started {
		return 0
	}
	return 1
}

func idsOf(runs []*Run) (ids []string) {
	for _, run := range runs {
		ids = append(ids, run.record.Run)
	}
	return ids
}

// setupFor returns the settings that a source would be given.
func (p Pipeline) setupFor(source string) event.Setup {
	var clip wire.Clip
	p.Corrector.Stamp(&clip)
	if p.Detector != nil {
		p.Detector.Stamp(&clip)
	}
	s, err := newSequencer(source, false, snapshot{Watch: p.Watch.Text, Detector: clip.Detector, Corrector: clip.Corrector}, p.Linking)
	if err != nil { // the rules were checked when they were loaded
		return event.Setup{}
	}
	setup := *s.setup()
	if s.watcher != nil {
		setup.Watch = s.watcher.Rules()
	}
	return setup
}

// addTo makes a restricted sink that of an import.
func (s *Sink) addTo(earlier *archive.Archive) {
	s.archive, s.name = earlier, ""
	if s.target.Name != "" && !earlier.Knows(s.label) {
		s.name = s.target.Name + " append"
	}
}

// loadImport carries the account over to this import's runs, which it reads from their beginning.
func (s *Sink) loadImport() {
	s.cursor.From, s.cursor.Next, s.cursor.Stored = s.first, s.first, time.Time{}
	owed := strings.Fields(s.cursor.Owed)
	for _, run := range s.runs {
		if !slices.Contains(owed, run.id) {
			owed = append(owed, run.id)
		}
		if last, ended := s.archive.Has(s.label, run.id); ended {
			s.ended[run.id] = true
		} else if last > 0 {
			s.cursor.LastSeq[run.id] = last
		}
	}
	s.cursor.Owed = strings.Join(owed, " ")
}

// payOwed gives the output, from the files, what it lacks of the runs of earlier tries.
func (s *Sink) payOwed(ctx context.Context) error {
	if err := s.save(ctx); err != nil {
		return err
	}
	for _, id := range strings.Fields(s.cursor.Owed) {
		if slices.ContainsFunc(s.runs, func(run wantedRun) bool { return run.id == id }) {
			continue
		}
		if !s.ended[id] {
			err := s.archive.Replay(id, s.cursor.LastSeq[id], func(e *event.Event) error {
				if err := s.target.WriteEvent(ctx, e); err != nil {
					return err
				}
				s.cursor.LastSeq[id], s.unsaved = e.Seq, true
				if time.Since(s.saved) < commitEvery {
					return nil
				}
				return s.save(ctx)
			})
			if err != nil {
				return err
			}
		}
		delete(s.ended, id)
		delete(s.cursor.LastSeq, id)
		s.cursor.Owed, s.unsaved = strings.Replace(s.cursor.Owed, id, "", 1), true
	}
	return s.save(ctx)
}

func (s *Sink) save(ctx context.Context) error {
	return s.bus.Retry(ctx, "save the sink's cursor", s.commit)
}
