// Package verdict says what a person has decided about a stretch of footage. A verdict names no run and no event,
// since another import or other rules change those. It goes with whatever incidents overlap its stretch.
package verdict

import (
	"cmp"
	"slices"
	"strings"

	"roadstream/event"
)

// Verdict is a decision, or "" for none.
type Verdict string

// The verdicts. None is only for filters, where "" would mean any.
const (
	Real   Verdict = "real"
	False  Verdict = "false"
	Unsure Verdict = "unsure"
	None   Verdict = "none"
)

// byGravity settles two verdicts whose incidents have become one, so that a false one never hides a real one.
var byGravity = []Verdict{"", False, Unsure, Real}

// Valid reports whether a person may give it.
func (v Verdict) Valid() bool { return slices.Contains(byGravity, v) }

// Passes reports whether a filter allows it.
func (v Verdict) Passes(filter Verdict) bool { return filter == "" || filter == cmp.Or(v, None) }

// Row is one decision. Rows are only ever added, so a later one names those that it replaces.
type Row struct {
	ID       int64
	Judged   int64 // Unix microseconds
	Verdict  Verdict
	Note     string
	Replaces []int64
	Footage  []Stretch
	Subject
}

// Subject is the item as it was when it was judged, which is all that is left of one that has gone.
type Subject struct {
	Item, Run, Source, Vehicle string
	Severity                   event.Severity
	Rules                      []string
	Start, End                 float64
	Time                       int64
	Position                   *event.Position
}

// IsBlank reports whether the row only takes back earlier ones.
func (r *Row) IsBlank() bool { return r.Verdict == "" && r.Note == "" }

// State is what holds for one item. The zero value is that of an item which was never judged.
type State struct {
	Verdict  Verdict `json:"verdict"`
	Note     string  `json:"note"`
	Revision int64   `json:"revision"`
	Judged   int64   `json:"judged,omitempty"`
	Rows     []int64 `json:"-"` // that the next decision replaces
}

// StateOf sums up the rows that lie on one item. More than one holds if other rules have joined their items.
// A false one does not hold for an item that has since become more severe, as nobody has seen that.
func StateOf(severity event.Severity, rows ...*Row) (s State) {
	slices.SortFunc(rows, func(a, b *Row) int { return cmp.Compare(a.ID, b.ID) })
	rows = slices.Compact(rows)
	var notes []string
	for i, row := range rows {
		s.Revision, s.Judged, s.Rows = row.ID, row.Judged, append(s.Rows, row.ID)
		if slices.ContainsFunc(rows[i+1:], func(later *Row) bool { return slices.Contains(later.Replaces, row.ID) }) {
			continue
		}
		outgrown := row.Verdict == False && !row.Severity.AtLeast(severity)
		if !outgrown && slices.Index(byGravity, row.Verdict) > slices.Index(byGravity, s.Verdict) {
			s.Verdict = row.Verdict
		}
		if row.Note != "" && !slices.Contains(notes, row.Note) {
			notes = append(notes, row.Note)
		}
	}
	s.Note = strings.Join(notes, "\n")
	return s
}
