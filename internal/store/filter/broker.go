package filter

import (
	"context"
	"log/slog"
	"slices"

	"github.com/vmihailenco/msgpack/v5"

	"roadstream/event"
	"roadstream/internal/pipeline/bus"
)

// Needs returns the filter widened by the status events, which Note has to see.
func (r *Review) Needs() event.Filter {
	wider := r.Filter
	switch {
	case len(wider.Types) > 0:
		wider.Types = append(slices.Clone(wider.Types), event.Status)
	case len(r.labels()) > 0:
		wider.Types = slices.Clone(types)
	}
	return wider
}

// Preview checks the filter against what a broker has now, since a subscriber may join after a run's first event.
func (r *Review) Preview(ctx context.Context, b *bus.Bus) error {
	return b.Retry(ctx, "read the sources' setups", func(ctx context.Context) error { return r.preview(ctx, b) })
}

func (r *Review) preview(ctx context.Context, b *bus.Bus) (err error) {
	sources := r.Filter.Sources
	for _, source := range sources {
		held, err := b.Holds(ctx, bus.Events, source)
		if err != nil {
			return err
		}
		if !held {
			slog.Warn("no event has this source yet", "source", source)
		}
	}
	if len(r.labels()) == 0 && !r.asksForIncidents() {
		return nil
	}
	if len(sources) == 0 {
		sources, err = b.Keys(ctx, bus.Setups)
	}
	for _, source := range sources {
		var stored msgpack.RawMessage
		if _, err := b.Get(ctx, bus.Setups, source, &stored); err != nil {
			return err
		}
		if first, err := event.Unmarshal(stored); err == nil {
			r.CheckLabels(source, first.Setup)
		}
	}
	return err
}
