package eventdb

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"

	"roadstream/event"
)

// A clause is a condition on events.
type clause struct {
	text      string
	arguments []any
}

// selectAround is selectWhere, but goes on after damage, and then ends with an error that names what it could not read.
// If the query itself fails, it walks the table, and tries each row with the plain clause, which needs no other row.
func selectAround(path string, indexed, plain clause) iter.Seq2[*event.Event, error] {
	return func(yield func(*event.Event, error) bool) {
		r, err := OpenReader(path)
		if err != nil {
			yield(nil, err)
			return
		}
		defer r.Close()
		w := walk{Reader: r, yield: yield}
		err = r.each("json", indexed.text+" ORDER BY id", indexed.arguments, w.take)
		if IsCorrupt(err) || mayBeFull(err) { // a sort needs room on a disk, and a walk does not
			w.indexDamaged = IsCorrupt(err)
			err = w.onward(plain)
		}
		if err = cmp.Or(err, w.damage()); err != nil && !w.stopped {
			yield(nil, err)
		}
	}
}

// A walk reads the table of events in the order of id.
type walk struct {
	Reader
	yield func(*event.Event, error) bool

	last         int64  // the id of the last row that it has read
	holes        []hole // in order
	inHole       bool
	indexDamaged bool // if there are no holes
	stopped      bool
}

// A hole is the ids of the rows on each side of some that cannot be read. At an end of the table, it is 0.
type hole struct{ after, before int64 }

func (w *walk) fall() {
	if !w.inHole {
		w.holes, w.inHole = append(w.holes, hole{after: w.last}), true
	}
}

func (w *walk) pass(id int64) {
	if w.inHole {
		w.holes[len(w.holes)-1].before, w.inHole = id, false
	}
	w.last = id
}

func (w *walk) take(row Row) bool {
	if row.Event == nil {
		w.fall()
		return true
	}
	w.pass(row.ID)
	w.stopped = !w.yield(row.Event, nil)
	return !w.stopped
}

func (w *walk) onward(plain clause) error {
	var (
		row    Row
		wanted bool
		record = event.Record{Format: event.JSON}
	)
	query := fmt.Sprintf("SELECT id, coalesce(%s, true), iif(%[1]s, json, '') FROM events WHERE id >= ? ORDER BY id", plain.text)
	for skip := int64(0); skip < math.MaxInt64/4; {
		err := w.scan(query, slices.Concat(plain.arguments, plain.arguments, []any{w.last + 1 + skip}),
			[]any{&row.ID, &wanted, &record.Bytes}, func() bool {
				if row.ID <= w.last { // a damaged page may lead back
					return true
				}
				if !wanted {
					w.pass(row.ID)
				} else if row.Event, _ = record.Decode(); !w.take(row) {
					return false
				}
				if !w.inHole {
					skip = 0
				}
				return true
			})
		if !IsCorrupt(err) {
			return err
		}
		w.fall()
		skip += 1 + skip/256 // row by row at first, but a hole may have no end
	}
	return nil
}

func (w *walk) damage() error {
	const most = 20
	if len(w.holes) == 0 && w.indexDamaged {
		return fmt.Errorf("%w in an index, but all its events could be read", errDamaged)
	} else if len(w.holes) == 0 {
		return nil
	}
	var lines strings.Builder
	for _, h := range w.holes[:min(len(w.holes), most)] {
		fmt.Fprintf(&lines, "\n  between %s and %s", w.describe(h.after, "the start"), w.describe(h.before, "the end"))
	}
	if len(w.holes) > most {
		fmt.Fprintf(&lines, "\n  and in %d more places", len(w.holes)-most)
	}
	return fmt.Errorf("%w, and some events cannot be read:%s", errDamaged, &lines)
}

func (w *walk) describe(id int64, otherwise string) string {
	const query = `SELECT format('%.1f s of %s (run %s, seq %d)', seconds, source, run, seq) FROM events WHERE id = ?`
	_ = w.pool.QueryRow(query, id).Scan(&otherwise)
	return otherwise
}
