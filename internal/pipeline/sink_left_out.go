package pipeline

import (
	"context"
	"log/slog"
	"slices"

	"roadstream/internal/media/address"
	"roadstream/internal/pipeline/bus"
	"roadstream/internal/store/archive"
)

// followLeftOut gives the place of a server that is no longer a target to a new one that succeeds it, so that what a
// camera owes follows a changed token or filter. Any other keeps its place until the user drops it.
func (p Pipeline) followLeftOut(ctx context.Context, b *bus.Bus, sinks []*copier) error {
	all, err := cursorsWith[cursor](ctx, b, "Server")
	for _, earlier := range all {
		if slices.ContainsFunc(sinks, func(c *copier) bool { return keyOf(c.name) == earlier.key }) {
			continue
		}
		heirs := slices.DeleteFunc(slices.Clone(sinks), func(c *copier) bool {
			isKnown := slices.ContainsFunc(all, func(s storedCursor[cursor]) bool { return s.key == keyOf(c.name) })
			return isKnown || !address.IsURL(c.label) || !archive.Succeeds(c.target.OutboxName(), earlier.value.Server)
		})
		switch host := archive.HostOf(earlier.value.Server); {
		case len(heirs) > 0:
			slog.Warn("what an earlier address was owed goes to the new one", "host", host)
		case p.DropOwed:
			slog.Warn("dropping the events that a server was owed", "host", host)
		default:
			slog.Warn("a server that is not given now may still be owed events; it gets them when it is given again, "+
				"or --drop-owed drops them", "host", host)
			continue
		}
		for _, heir := range heirs {
			if _, err := b.Put(ctx, bus.Cursors, keyOf(heir.name), earlier.value); err != nil {
				return err
			}
		}
		if err := b.Sync(ctx, bus.Now); err != nil {
			return err
		}
		if err := b.Delete(ctx, bus.Cursors, earlier.key, earlier.revision); err != nil {
			return err
		}
	}
	return err
}
