package verdict

import (
	"maps"
	"slices"

	"roadstream/event"
)

// slack lets a verdict follow an incident that has moved by a few frames. It is under half the gap between two items.
const slack = 0.4

// Log is all the rows of one file. It never changes.
type Log struct {
	Rows     []*Row // the oldest first
	byKey    map[string][]*Row
	replaced map[int64]bool
}

// NewLog indexes some rows.
func NewLog(rows []*Row) *Log {
	l := &Log{Rows: rows, byKey: map[string][]*Row{}, replaced: map[int64]bool{}}
	for _, row := range rows {
		for _, s := range row.Footage {
			content, _ := KeysOf(event.File{ID: s.ID})
			l.byKey[content] = append(l.byKey[content], row)
			if s.Name != "" {
				l.byKey[s.Name] = append(l.byKey[s.Name], row)
			}
		}
		for _, id := range row.Replaces {
			l.replaced[id] = true
		}
	}
	return l
}

// Revision is the ID of the last row, or 0.
func (l *Log) Revision() int64 {
	if len(l.Rows) == 0 {
		return 0
	}
	return l.Rows[len(l.Rows)-1].ID
}

// Keys lists the [KeysOf] of all the footage that was judged.
func (l *Log) Keys() []string { return slices.Sorted(maps.Keys(l.byKey)) }

// Stands reports whether a row says something, and no later one replaces it.
func (l *Log) Stands(row *Row) bool { return !row.IsBlank() && !l.replaced[row.ID] }

// A Mark is where a row lies in a run.
type Mark struct {
	Row        *Row
	Start, End float64
}

// Marks are those of one run.
type Marks []Mark

// Marks finds the rows that lie on some of a run's files.
func (l *Log) Marks(files []event.File) (marks Marks) {
	for _, file := range files {
		content, name := KeysOf(file)
		for _, row := range slices.Concat(l.byKey[content], l.byKey[name]) {
			for _, s := range row.Footage {
				shift := file.Offset - file.Skip
				if mark := (Mark{row, s.Start + shift, s.End + shift}); s.isOf(file) && !slices.Contains(marks, mark) {
					marks = append(marks, mark)
				}
			}
		}
	}
	return marks
}

// Overlaps reports whether the mark lies on an item.
func (m Mark) Overlaps(start, end float64) bool { return m.Start <= end+slack && start <= m.End+slack }

// State returns that of the item between two offsets.
func (marks Marks) State(start, end float64, severity event.Severity) State {
	var rows []*Row
	for _, mark := range marks {
		if mark.Overlaps(start, end) {
			rows = append(rows, mark.Row)
		}
	}
	return StateOf(severity, rows...)
}
