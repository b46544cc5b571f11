// Package report lists the incidents in a file of events, writes a still and a clip for each, and
// scores them against known impacts.
package report

import (
	"cmp"
	"context"
	"log/slog"
	"slices"

	"roadstream/event"
	"roadstream/internal/review/recheck"
	"roadstream/internal/store/filter"
	"roadstream/internal/store/verdict"
	"roadstream/internal/watch"
	"roadstream/internal/watch/incident"
)

// Query picks incidents. The filter may match either of an incident's events, and the times any part of it.
type Query struct {
	Filter       event.Filter
	Since, Until *filter.Moment
	Rules        *watch.File // if set, their incidents take the place of the stored ones

	// Each of these allows any of its values, or anything if it is empty.
	RuleNames []string
	Tubes     []int
	Verdicts  []verdict.Verdict
}

func (q Query) allows(row *Row) bool {
	at := func(offset float64) *event.Event { return &event.Event{Offset: offset, Time: row.TimeAt(offset)} }
	return filter.Overlaps(q.Since, q.Until, at(row.Start), at(row.End)) &&
		(len(q.RuleNames) == 0 || slices.Contains(q.RuleNames, row.Rule)) &&
		(len(q.Tubes) == 0 || slices.Contains(q.Tubes, row.Tube)) &&
		(len(q.Verdicts) == 0 || slices.ContainsFunc(q.Verdicts, row.Verdict.Passes))
}

// Row is an incident, with its item's verdict and the paths of what has been written for it.
type Row struct {
	*incident.Incident
	Still   string          `json:"still,omitempty"`
	Clip    string          `json:"clip,omitempty"`
	Verdict verdict.Verdict `json:"verdict,omitempty"`
	Note    string          `json:"note,omitempty"`
}

// Report is the incidents of one file.
type Report struct {
	Rows []*Row

	path         string
	unknownRules []string // that were asked for, and no run has
	runs         map[runID]*run
	order        []*run // as they began
	caveats      filter.Caveats
	checker      *recheck.Checker // nil for the stored incidents
}

type runID struct{ source, id string }

type run struct {
	runID
	setup          *event.Setup
	length, unseen float64 // seconds in all, and in gaps
	lastGap        uint64  // its seq, so that one which is repeated counts once
}

func (r *Report) note(e *event.Event) {
	id := runID{e.Source, e.Run}
	if r.runs[id] == nil {
		r.runs[id] = &run{runID: id}
		r.order = append(r.order, r.runs[id])
	}
	of := r.runs[id]
	of.setup, of.length = cmp.Or(e.Setup, of.setup), max(of.length, e.Offset)
	if e.State == event.Gap && e.Seq > of.lastGap && e.Frame > 1 {
		of.unseen, of.lastGap = of.unseen+e.Offset*float64(e.Frame-e.FirstFrame+1)/float64(e.Frame-1), e.Seq
	}
}

// Read returns a report even with an error: it has the incidents that could be read.
func Read(ctx context.Context, path string, query Query) (*Report, error) {
	r := &Report{path: path, runs: map[runID]*run{}, caveats: filter.Caveats{Filter: query.Filter}}
	r.caveats.Filter.Types = event.IncidentTypes()
	if query.Rules != nil {
		r.checker, r.caveats.Rechecked = &recheck.Checker{Rules: *query.Rules}, true
	}
	var (
		collector incident.Collector
		matched   = map[*incident.Incident]bool{}
		unread    error
	)
	for e, err := range r.events(ctx, query) {
		if err != nil {
			unread = err
			break
		}
		r.caveats.Note(e)
		r.note(e)
		if found := collector.Add(e); found != nil && query.Filter.Apply(e) != nil {
			matched[found] = true
		}
	}
	all := collector.All()
	states, unjudged := r.verdicts(all)
	if unjudged != nil && len(query.Verdicts) > 0 {
		return r, cmp.Or(unread, unjudged)
	}
	for _, found := range all {
		row := &Row{Incident: found, Verdict: states[found].Verdict, Note: states[found].Note}
		if matched[found] && query.allows(row) {
			r.Rows = append(r.Rows, row)
		}
	}
	for _, name := range query.RuleNames {
		if !r.hasRule(name, query.Rules) && !slices.ContainsFunc(all, func(i *incident.Incident) bool { return i.Rule == name }) {
			r.unknownRules = append(r.unknownRules, name)
		}
	}
	return r, cmp.Or(unread, unjudged)
}

// hasRule looks among the rules that were given, or else among those of the runs.
func (r *Report) hasRule(name string, given *watch.File) bool {
	if given != nil {
		return slices.ContainsFunc(given.Rules, func(rule watch.Rule) bool { return rule.Name == name })
	}
	return slices.ContainsFunc(r.order, func(of *run) bool {
		return of.setup != nil && slices.ContainsFunc(of.setup.Watch, func(rule event.WatchRule) bool { return rule.Name == name })
	})
}

// Blind reports whether any camera could not see the road for a part of its run.
func (r *Report) Blind() bool { return r.caveats.Blind() }

// Warn says what could make the rows look complete when they are not. It belongs after them, where it will be seen.
func (r *Report) Warn() {
	r.caveats.Close()
	if r.checker != nil {
		r.checker.Warn()
	}
	for _, name := range r.unknownRules {
		slog.Warn("none of these drives was checked against a rule of this name", "rule", name)
	}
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
