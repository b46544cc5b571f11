package pipeline

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"roadstream/internal/pipeline/bus"
)

const listEvery = 2 * time.Second

// Linking holds the settings of a tube.Linker. A run keeps those that it began with.
type Linking struct{ MinDuration, MaxAbsence time.Duration }

// DefaultLinking leaves out what shows in only one frame at 12 frames/s, and waits for an agent that
// a passing vehicle hides.
var DefaultLinking = Linking{MinDuration: 150 * time.Millisecond, MaxAbsence: 3 * time.Second}

// settings lists those that are not the default, by their flags.
func (l Linking) settings() map[string]string {
	settings := map[string]string{}
	if l.MinDuration != DefaultLinking.MinDuration {
		settings["min-tube"] = l.MinDuration.String()
	}
	if l.MaxAbsence != DefaultLinking.MaxAbsence {
		settings["max-absence"] = l.MaxAbsence.String()
	}
	return settings
}

// Tube turns labelled clips into events until ctx ends, for the named sources or else for all.
// Each source is served by one process at a time; any others stand by for it. Watch is the text
// of any watch rules.
func Tube(ctx context.Context, b *bus.Bus, only []string, watch string, linking Linking) error {
	started, stop, err := bus.Listen[string](b, startedTopic)
	if err != nil {
		return err
	}
	defer stop()
	var (
		group   sync.WaitGroup
		serving sync.Map
	)
	defer group.Wait()
	only = slices.Sorted(slices.Values(only))
	serve := func(source string) {
		if _, wanted := slices.BinarySearch(only, source); len(only) > 0 && !wanted {
			return
		}
		if _, already := serving.LoadOrStore(source, true); already {
			return
		}
		group.Go(func() {
			defer serving.Delete(source)
			if err := unlessStopped(ctx, serveSource(ctx, b, source, watch, linking)); err != nil && b.Connected() {
				slog.Error("tube let go of a source", "source", source, "error", err)
			}
		})
	}
	return unlessStopped(ctx, b.Retry(ctx, "list the sources", func(ctx context.Context) error {
		for listing := time.After(0); ; {
			select {
			case <-ctx.Done():
				return ctx.Err()
			case source := <-started:
				serve(source)
			case <-listing:
				sources, err := b.Keys(ctx, bus.Runs)
				if err != nil {
					return err
				}
				for _, source := range sources {
					serve(source)
				}
				listing = time.After(bus.Paced(listEvery, len(sources)))
			}
		}
	}))
}

// serveSource returns when the source has no run under way, or another process has it.
func serveSource(ctx context.Context, b *bus.Bus, source, watch string, linking Linking) error {
	for {
		var current *linkedRun
		err := b.Retry(ctx, "read the state of "+source, func(ctx context.Context) (err error) {
			current, err = loadRun(ctx, b, source, watch, linking)
			return err
		})
		if current == nil {
			return err
		}
		lease, err := b.Acquire(ctx, "tube "+source)
		if errors.As(err, new(*bus.HeldError)) {
			online.DeleteLabelValues(source) // its holder speaks for it
			return nil
		}
		if err != nil {
			return err
		}
		if current.sequencer.state.Watch != watch { // with others, the events that it recomputes would differ
			slog.Warn("a run keeps the watch rules that it began with; restart its ingest to change them", "source", source)
		}
		if began := current.sequencer.linking(); began != linking && began != (Linking{}) { // version 1 had no such flags
			slog.Warn("a run keeps the --min-tube and --max-absence that it began with", "source", source)
		}
		held, cancel := lease.Bind(ctx)
		err = b.Retry(held, "link the clips of "+source, func(ctx context.Context) error {
			// Each attempt starts from the snapshot, so an error is mended as a crash would be.
			run, err := loadRun(ctx, b, source, watch, linking)
			if run == nil {
				return err
			}
			return run.link(ctx)
		})
		cancel()
		lease.Release()
		if err != nil {
			return err
		}
	}
}
