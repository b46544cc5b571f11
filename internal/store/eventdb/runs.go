package eventdb

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// Scope picks runs. The zero value is all of them.
type Scope struct {
	Sources []string
	// Since and Until are Unix microseconds, or 0. A run without a clock may be of any time, and one that has not
	// ended may be of any later time.
	Since, Until int64
}

// Timed reports whether the scope has a bound on the clock.
func (s Scope) Timed() bool { return s.Since != 0 || s.Until != 0 }

func (s Scope) mayOverlap(run Summary) bool {
	end := run.Began + int64(math.Ceil(run.Span*1e6))
	return run.Began == 0 || (s.Until == 0 || run.Began <= s.Until) && (!run.Ended || end >= s.Since)
}

// RunsIn lists a scope's runs in the order that they were added. It is empty, and not nil, if there are none.
func (r Reader) RunsIn(scope Scope) ([]string, error) {
	kept, err := r.keepsSummaries()
	if err != nil {
		return nil, err
	}
	condition, arguments := "true", []any{}
	if scope.Timed() && kept {
		// A run that reaches into the time began at most the longest span before it, which the index can find.
		condition = `run IN (
			SELECT run FROM run_summaries WHERE began BETWEEN ? - 1e6 * (SELECT max(span) + 1 FROM run_summaries) AND ?
			UNION ALL SELECT run FROM run_summaries WHERE began IS NULL
			UNION ALL SELECT run FROM run_summaries WHERE ended = 0)`
		arguments = append(arguments, scope.Since, cmp.Or(scope.Until, math.MaxInt64))
	}
	if len(scope.Sources) > 0 {
		condition += " AND source IN (?" + strings.Repeat(", ?", len(scope.Sources)-1) + ")"
		for _, source := range scope.Sources {
			arguments = append(arguments, source)
		}
	}
	runs, err := r.names("SELECT run FROM runs WHERE "+condition+" ORDER BY +rowid", arguments...)
	if err != nil || !scope.Timed() {
		return runs, err
	}
	runs = slices.DeleteFunc(runs, func(run string) bool {
		summary, unread := r.Summary(run)
		err = cmp.Or(err, unread)
		return !scope.mayOverlap(summary)
	})
	return runs, err
}

// RunsIn is [Reader.RunsIn] for a database that is not open.
func RunsIn(path string, scope Scope) ([]string, error) {
	r, err := OpenReader(path)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return r.RunsIn(scope)
}

// NewestRuns lists at most so many runs, from the one that began last. Those without a clock follow, from the one
// that was added last.
func (r Reader) NewestRuns(most int) (runs []string, total int, err error) {
	kept, err := r.keepsSummaries()
	if err != nil {
		return nil, 0, err
	}
	if !kept {
		runs, err = r.newestByEvents()
		return runs[:min(len(runs), most)], len(runs), err
	}
	runs, err = r.names(`SELECT run FROM run_summaries CROSS JOIN runs USING (run)
		ORDER BY began DESC, runs.rowid DESC LIMIT ?`, most)
	if err == nil {
		err = r.pool.QueryRow(`SELECT count(*) FROM run_summaries`).Scan(&total)
	}
	return runs, total, err
}

func (r Reader) newestByEvents() ([]string, error) {
	return r.names(`SELECT run FROM runs ORDER BY (SELECT time - round(1e6 * seconds) FROM events
		WHERE run = runs.run AND time IS NOT NULL ORDER BY seq LIMIT 1) DESC, rowid DESC`)
}

// IsPruned reports whether a run has lost its frames away from incidents.
func (r Reader) IsPruned(run string) (bool, error) {
	if kept, err := r.keepsSummaries(); !kept {
		return false, err
	}
	found, err := r.names(`SELECT run FROM runs WHERE run = ? AND pruned IS NOT NULL`, run)
	return len(found) > 0, err
}

// Absent counts the events that a run lacks before the last that it has.
func (r Reader) Absent(run string) (events int, err error) {
	const query = `SELECT coalesce(max(max(seq) - count(*), 0), 0) FROM events WHERE run = ?`
	err = r.pool.QueryRow(query, run).Scan(&events)
	return events, err
}

// names runs a query for one column of text.
func (r Reader) names(query string, arguments ...any) ([]string, error) {
	names, name := []string{}, ""
	err := r.scan(query, arguments, []any{&name}, func() bool { names = append(names, name); return true })
	return names, err
}
