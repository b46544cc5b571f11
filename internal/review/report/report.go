// Package report lists the incidents in a file of events, and writes a still and a clip for each.
package report

import (
	"context"
	"fmt"
	"iter"
	"log/slog"
	"os"

	"roadstream/event"
	"roadstream/internal/store/eventdb"
	"roadstream/internal/store/filter"
	"roadstream/internal/watch/incident"
	"roadstream/sink"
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

	path   string
	setups map[runID]*event.Setup
	review filter.Review
}

type runID struct{ source, run string }

// Read returns a report even with an error: it has the incidents that could be read.
func Read(ctx context.Context, path string, query Query) (*Report, error) {
	r := &Report{path: path, setups: map[runID]*event.Setup{}, review: filter.Review{Filter: query.Filter}}
	r.review.Filter.Types = []event.Type{event.Violation, event.Cleared}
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
		r.review.Note(e)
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
	if !sink.IsDatabase(r.path) {
		return sink.SalvageEvents(r.path, func() error { return context.Cause(ctx) })
	}
	return func(yield func(*event.Event, error) bool) {
		_, err := os.Stat(r.path)
		if err != nil {
			yield(nil, err)
			return
		}
		r.review.Absent, err = eventdb.Absent(r.path)
		if err != nil {
			yield(nil, fmt.Errorf("%s: %w", r.path, err))
			return
		}
		if len(r.review.Absent) == 0 {
			slog.Warn("the file has no events", "file", r.path)
		}
		r.selected(eventdb.Query{Types: []event.Type{event.Status, event.Violation, event.Cleared}})(yield)
	}
}

func (r *Report) selected(query eventdb.Query) iter.Seq2[*event.Event, error] {
	return func(yield func(*event.Event, error) bool) {
		for e, err := range eventdb.Select(r.path, query) {
			if err != nil {
				err = fmt.Errorf("%s: %w", r.path, err)
			}
			if !yield(e, err) {
				return
			}
		}
	}
}

// Warn says what could make the rows look complete when they are not. It belongs after them, where it will be seen.
func (r *Report) Warn() {
	r.review.Close()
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
