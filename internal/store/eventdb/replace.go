package eventdb

import (
	"iter"

	"roadstream/event"
)

// Replace puts other events in the place of a run's, and flushes: all of them, or none. The run keeps its row in runs,
// unless no event is left. The events may come from another Reader of this database, which sees the old ones.
func (d *DB) Replace(run string, events iter.Seq2[*event.Event, error]) error {
	if _, err := d.exec(countErasure); err != nil {
		return err
	}
	for _, table := range append([]string{"event_rows"}, derivedTables...) {
		if table == "runs" {
			continue
		}
		if _, err := d.exec("DELETE FROM "+table+" WHERE run = ?", run); err != nil {
			return err
		}
	}
	for e, err := range events {
		if err == nil {
			err = d.Add(e)
		}
		if err != nil {
			d.rollBack()
			return err
		}
	}
	const emptied = `DELETE FROM runs WHERE run = ?1 AND NOT EXISTS (SELECT 1 FROM event_rows WHERE run = ?1)`
	if _, err := d.exec(emptied, run); err != nil {
		return err
	}
	return d.Flush()
}
