package pipeline

import (
	"context"
	"slices"

	"roadstream/event"
	"roadstream/internal/clip/wire"
	"roadstream/internal/pipeline/bus"
	"roadstream/internal/store/watermark"
)

// settle makes an import's outputs ready for the runs, and puts those first that have already begun.
func (p Pipeline) settle(ctx context.Context, b *bus.Bus, runs []*Run) error {
	var sources, outputs []string
	for _, run := range runs {
		sources, run.appended = append(sources, run.name), true
		if p.Archive.Ended(run.record.Run) { // and yet its footage is wanted again
			if err := run.restart(ctx); err != nil {
				return err
			}
		}
	}
	slices.SortStableFunc(runs, func(a, b *Run) int { return turnOf(a) - turnOf(b) })
	for _, target := range p.Targets {
		if target.Name != "" {
			outputs = append(outputs, target.OutboxName())
		}
	}
	if err := b.Retry(ctx, "move the outboxes", func(ctx context.Context) error { return p.migrateOutboxes(ctx, b) }); err != nil {
		return err
	}
	p.Archive.Report(sources, p.setupFor)
	p.Archive.Address(outputs, p.DropOwed)
	if err := p.Archive.Settle(ctx, idsOf(runs)); err != nil {
		return err
	}
	return p.Archive.Owe(outputs, idsOf(runs))
}

// migrateOutboxes moves to the archive what release 5422360 kept in its sinks' cursors.
func (p Pipeline) migrateOutboxes(ctx context.Context, b *bus.Bus) error {
	all, err := cursorsWith[struct {
		Owed watermark.Runs
		watermark.Marks
	}](ctx, b, "Owed")
	for _, stored := range all {
		if !slices.ContainsFunc(stored.value.Owed, p.Archive.Has) { // so it is another archive's, on a shared broker
			continue
		}
		output := ""
		for _, target := range p.Targets {
			if keyOf(target.Name+" append") == stored.key {
				output = target.OutboxName()
			}
		}
		p.Archive.Inherit(output, stored.key, stored.value.Owed, stored.value.Marks)
		if err := p.Archive.SaveOutbox(); err != nil {
			return bus.Fatal(err)
		}
		if err := b.Delete(ctx, bus.Cursors, stored.key, stored.revision); err != nil {
			return err
		}
	}
	return err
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
	clip := p.stamped(&wire.Clip{})
	clip.AddSettings(p.settingsFor(source))
	clip.AddSettings(p.DetectSettings)
	state := snapshot{Watch: p.Watch.Text, Detector: clip.Detector, Corrector: clip.Corrector}
	s, err := newSequencer(source, false, state, p.Linking)
	if err != nil { // the rules were checked when they were loaded
		return event.Setup{}
	}
	s.settings = clip.Settings
	setup := *s.setup()
	if s.watcher != nil {
		setup.Watch = s.watcher.Rules()
	}
	return setup
}

func (p Pipeline) stamped(clip *wire.Clip) *wire.Clip {
	if p.Detector != nil {
		p.Detector.Stamp(clip)
	}
	p.Corrector.Stamp(clip)
	return clip
}
