package report

import (
	"context"
	"io"
	"slices"

	"roadstream/internal/media/render"
	"roadstream/internal/review/handover"
	"roadstream/internal/store/eventdb"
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

// handoverItems merges the rows. They are in the order of the review page's inbox: the most severe, and then the newest.
func (r *Report) handoverItems() (items []handover.Item) {
	rows, byRun := map[*incident.Incident]*Row{}, map[runID][]*incident.Incident{}
	for _, row := range r.Rows {
		id := runID{row.Source, row.Run}
		rows[row.Incident], byRun[id] = row, append(byRun[id], row.Incident)
	}
	var groups []*incident.Item
	for _, run := range r.order {
		groups = append(groups, incident.Items(byRun[run.runID])...)
	}
	slices.SortStableFunc(groups, func(a, b *incident.Item) int {
		return eventdb.ItemOf("", "", a).Compare(eventdb.ItemOf("", "", b))
	})
	for _, group := range groups {
		lead := rows[group.Lead()]
		others := slices.DeleteFunc(group.Incidents, func(i *incident.Incident) bool { return i == lead.Incident })
		setup := r.runs[runID{lead.Source, lead.Run}].setup
		items = append(items, handover.Item{
			Vehicle: eventdb.VehicleOf(lead.Source, setup), Incidents: slices.Insert(others, 0, lead.Incident), Setup: setup,
			Verdict: string(lead.Verdict), Note: lead.Note,
		})
	}
	return items
}
