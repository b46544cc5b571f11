package pipeline

import (
	"context"
	"slices"

	"roadstream/event"
	"roadstream/internal/clip/wire"
)

// settle makes an import's outputs ready for the runs, and puts those first that have already begun.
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
