package report

import (
	"context"
	"io"

	"roadstream/internal/media/render"
	"roadstream/internal/review/handover"
	"roadstream/internal/support/output"
	"roadstream/internal/watch/incident"
)

// WriteHandover writes the rows as one file, whole or not at all. It returns how many items they make, and how many
// of those lack their pictures.
func (r *Report) WriteHandover(ctx context.Context, path string, options handover.Options) (written, lacking int, err error) {
	items := r.handoverItems()
	filler := func(clips []*render.Clip) func(int) error { return r.filler(ctx, clips) }
	err = output.WriteWhole(path, func(file io.Writer) (err error) {
		lacking, err = handover.Write(ctx, file, items, filler, options)
		return err
	})
	return len(items), lacking, err
}

func (r *Report) handoverItems() (items []handover.Item) {
	for _, row := range r.Rows {
		items = append(items, handover.Item{Vehicle: row.Source, Incidents: []*incident.Incident{row.Incident}, Setup: r.runs[runID{row.Source, row.Run}].setup})
	}
	return items
}
