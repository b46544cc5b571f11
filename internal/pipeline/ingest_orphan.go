package pipeline

import (
	"context"
	"log/slog"
	"slices"

	"roadstream/internal/pipeline/bus"
)

// claimOrphans takes the unfinished live runs of every source but the pipeline's own. A file's run is
// left as it is, since it may yet be resumed.
func (p Pipeline) claimOrphans(ctx context.Context, b *bus.Bus) (orphans []*Run, err error) {
	if !p.Inherits {
		return nil, nil
	}
	var names []string
	err = b.Retry(ctx, "list the unfinished runs", func(ctx context.Context) (err error) {
		names, err = b.Keys(ctx, bus.Runs)
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(slices.Values(names)) {
		run := &Run{bus: b, name: name}
		if run.revision, err = b.Load(ctx, bus.Runs, name, &run.record); err != nil {
			return orphans, err
		}
		if !run.record.Live || slices.ContainsFunc(p.Sources, func(s Source) bool { return s.Name() == name }) {
			continue
		}
		if run.lease, err = b.Acquire(ctx, ingestLease(name)); err != nil {
			return orphans, err
		}
		orphans = append(orphans, run)
	}
	return orphans, nil
}

func closeOrphans(ctx context.Context, orphans []*Run) error {
	for _, orphan := range orphans {
		slog.Info("closing an earlier run", "source", orphan.name, "run", orphan.record.Run)
		if err := orphan.Close(ctx, orphaned); err != nil {
			return err
		}
	}
	return nil
}
