package report

import (
	"context"
	"iter"

	"roadstream/event"
	"roadstream/internal/store/eventdb"
	"roadstream/internal/store/eventfile"
	"roadstream/internal/store/filter"
)

// Scope is the runs in which a query may find incidents.
func (q Query) Scope() eventdb.Scope {
	return eventdb.Scope{Sources: q.Filter.Sources, Since: q.Since.Time(), Until: q.Until.Time()}
}

// events yields all that a query needs, with the incidents of its own rules if it has any.
func (r *Report) events(ctx context.Context, query Query) iter.Seq2[*event.Event, error] {
	reader := eventfile.Reader{BeforeRead: func() error { return context.Cause(ctx) }}
	if eventfile.IsDatabase(r.path) {
		reader.Query = r.narrow(query)
	}
	events := reader.Salvage(r.path)
	if r.checker == nil {
		return events
	}
	return r.checker.Check(func(yield func(*event.Event, error) bool) {
		wanted := event.Filter{Sources: query.Filter.Sources}
		for e, err := range events {
			if (err != nil || wanted.Apply(e) != nil) && !yield(e, err) {
				return
			}
		}
	})
}

// narrow leaves a database's other runs unread, and its frames too unless rules are to be applied, since they are
// nearly all of it. If it cannot, reading it all says why.
func (r *Report) narrow(query Query) eventdb.Query {
	db, err := eventdb.OpenReader(r.path)
	if err != nil {
		return eventdb.Query{}
	}
	defer db.Close()
	scope := query.Scope()
	runs, err := db.RunsIn(scope)
	if err != nil || len(runs) == 0 && len(scope.Sources) == 0 && !scope.Timed() {
		return eventdb.Query{}
	}
	r.caveats.Timed = scope.Timed()
	if r.checker != nil {
		return eventdb.Query{Runs: runs}
	}
	absent := map[string]int{}
	for _, run := range runs {
		pruned, err := db.IsPruned(run)
		if err == nil && !pruned { // or else it lacks only frames, and has all its incidents
			absent[run], err = db.Absent(run)
		}
		if err != nil {
			return eventdb.Query{}
		}
	}
	r.caveats.Absent, r.caveats.Located = absent, r.located
	// The last event gives the length of a run that has no end.
	return eventdb.Query{Runs: runs, Types: append(event.IncidentTypes(), filter.CaveatTypes()...), Last: true}
}

// located reports whether a database's run had a fix.
func (r *Report) located(run string) bool {
	db, err := eventdb.OpenReader(r.path)
	if err != nil {
		return false
	}
	defer db.Close()
	summary, err := db.Summary(run)
	return err == nil && summary.Located
}
