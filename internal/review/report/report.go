// Package report lists the incidents in a file of events, and writes a still and a clip for each.
package report

import (
	"context"
	"iter"
	"log/slog"

	"roadstream/event"
	"roadstream/internal/store/eventdb"
	"roadstream/internal/store/eventfile"
	"roadstream/internal/store/filter"
	"roadstream/internal/watch/incident"
)

// Query picks incidents. The filter may match either of an incident's events, and the times any part of it.
type Query struct {
	Filter       event.Filter
	Since, Until *filter.Moment
}

// Row is an incident, with the paths of what has been written for it.
type Row struct {
	*incident.Incident
	Still string `json:"still,omitempty"`
	Clip  string `json:"clip,omitempty"`
}

// Report is the incidents of one file.
type Report struct {
	Rows []*Row

	path    string
	setups  map[runID]*event.Setup
	caveats filter.Caveats
}

type runID struct{ source, run string }

// Read returns a report even with an error: it has the incidents that could be read.
func Read(ctx context.Context, path string, query Query) (*Report, error) {
	r := &Report{path: path, setups: map[runID]*event.Setup{}, caveats: filter.Caveats{Filter: query.Filter}}
	r.caveats.Filter.Types = event.IncidentTypes()
	var (
		collector incident.Collector
		matched   = map[*incident.Incident]bool{}
		unread    error
	)
	for e, err := range r.events(ctx) {
		if err != nil {
			unread = err
			break
		}
		r.caveats.Note(e)
		if e.Setup != nil {
			r.setups[runID{e.Source, e.Run}] = e.Setup
		}
		if found := collector.Add(e); found != nil && query.Filter.Apply(e) != nil {
			matched[found] = true
		}
	}
	for _, found := range collector.All() {
		at := func(offset float64) *event.Event { return &event.Event{Offset: offset, Time: found.TimeAt(offset)} }
		if matched[found] && filter.Overlaps(query.Since, query.Until, at(found.Start), at(found.End)) {
			r.Rows = append(r.Rows, &Row{Incident: found})
		}
	}
	return r, unread
}

// events leaves a database's frames unread, since they are nearly all of it.
func (r *Report) events(ctx context.Context) iter.Seq2[*event.Event, error] {
	reader := eventfile.Reader{BeforeRead: func() error { return context.Cause(ctx) }}
	if eventfile.IsDatabase(r.path) {
		// If it is empty or this fails, reading it all says why.
		if absent, err := eventdb.Absent(r.path); err == nil && len(absent) > 0 {
			r.caveats.Absent, reader.Query.Types = absent, append(event.IncidentTypes(), event.Status)
			return reader.Read(r.path)
		}
	}
	return reader.Salvage(r.path)
}

// Warn says what could make the rows look complete when they are not. It belongs after them, where it will be seen.
func (r *Report) Warn() {
	r.caveats.Close()
	open := 0
	for _, row := range r.Rows {
		if row.Open {
			open++
		}
	}
	if open > 0 {
		slog.Warn("some incidents have no end here, because their run has not ended or is from an earlier version; "+
			"their distance and ttc are those of their first moment", "incidents", open)
	}
}
