package bus

import (
	"context"
	"errors"
	"iter"
	"log/slog"

	"github.com/vmihailenco/msgpack/v5"

	"roadstream/event"
	"roadstream/internal/store/filter"
)

// Follow is Subscribe for the events that some caveats must see, which the caller then filters.
// Only the subscription's OnMissed hears of missed events.
func (b *Bus) Follow(ctx context.Context, caveats *filter.Caveats, s event.Subscription) iter.Seq2[*event.Event, error] {
	caveats.Following, s.Filter = true, caveats.Needs()
	return func(yield func(*event.Event, error) bool) {
		err := b.Retry(ctx, "read the sources' setups", func(ctx context.Context) error { return b.checkSetups(ctx, caveats) })
		if err != nil && ctx.Err() == nil {
			yield(nil, err)
			return
		}
		for e, err := range b.Subscribe(ctx, s) {
			if !errors.Is(err, event.ErrMissed) && !yield(e, err) {
				return
			}
		}
	}
}

// checkSetups looks at what the broker has now, since a subscriber may join after a run's first event.
func (b *Bus) checkSetups(ctx context.Context, caveats *filter.Caveats) (err error) {
	sources := caveats.Filter.Sources
	for _, source := range sources {
		if held, err := b.Holds(ctx, Events, source); err != nil {
			return err
		} else if !held {
			slog.Warn("no event has this source yet", "source", source)
		}
	}
	if !caveats.NeedsSetups() {
		return nil
	}
	if len(sources) == 0 {
		sources, err = b.Keys(ctx, Setups)
	}
	for _, source := range sources {
		var stored msgpack.RawMessage
		if _, err := b.Get(ctx, Setups, source, &stored); err != nil {
			return err
		}
		if first, err := event.Unmarshal(stored); err == nil {
			caveats.CheckSetup(first)
		}
	}
	return err
}
