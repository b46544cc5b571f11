package pipeline

import (
	"context"
	"log/slog"
	"slices"

	"roadstream/internal/pipeline/bus"
)

// storedCursor is a server's, from an earlier process on this pipeline's own broker.
type storedCursor struct {
	cursor
	key      string
	revision uint64
}

func serversCursors(ctx context.Context, b *bus.Bus) (found []storedCursor, err error) {
	keys, err := b.Keys(ctx, bus.Cursors)
	for _, key := range keys {
		stored := storedCursor{key: key}
		var value any // since not all are cursors
		if _, err := b.Get(ctx, bus.Cursors, key, &value); err != nil {
			return nil, err
		}
		if fields, _ := value.(map[string]any); fields["Server"] == nil {
			continue
		}
		if stored.revision, err = b.Get(ctx, bus.Cursors, key, &stored.cursor); err != nil {
			return nil, err
		}
		found = append(found, stored)
	}
	return found, err
}

// followLeftOut gives the place of a server that is no longer a target to a new URL of the same host, so that what a
// camera owes follows a changed token. Any other keeps its place until the user drops it.
func (p Pipeline) followLeftOut(ctx context.Context, b *bus.Bus, sinks []*copier) error {
	all, err := serversCursors(ctx, b)
	for _, earlier := range all {
		if slices.ContainsFunc(sinks, func(c *copier) bool { return keyOf(c.name) == earlier.key }) {
			continue
		}
		heirs := slices.DeleteFunc(slices.Clone(sinks), func(c *copier) bool {
			isKnown := slices.ContainsFunc(all, func(s storedCursor) bool { return s.key == keyOf(c.name) })
			return c.label != earlier.Server || isKnown
		})
		switch {
		case len(heirs) > 0:
			slog.Warn("what an earlier address was owed goes to the new one", "host", earlier.Server)
		case p.DropOwed:
			slog.Warn("dropping the events that a server was owed", "host", earlier.Server)
		default:
			slog.Warn("a server that is not given now may still be owed events; it gets them when it is given again, "+
				"or --drop-owed drops them", "host", earlier.Server)
			continue
		}
		for _, heir := range heirs {
			if _, err := b.Put(ctx, bus.Cursors, keyOf(heir.name), earlier.cursor); err != nil {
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
