package eventdb

import "cmp"

// Cut removes a run's events from a seq on, and makes its other rows again from those that stay.
// Like Add, it shows whole or not at all.
func (d *DB) Cut(run string, from uint64) error {
	if _, err := d.exec("DELETE FROM event_rows WHERE run = ? AND seq >= ?", run, from); err != nil {
		return err
	}
	for _, table := range derivedTables {
		if _, err := d.exec("DELETE FROM "+table+" WHERE run = ?", run); err != nil {
			return err
		}
	}
	for seq := uint64(0); ; { // a page at a time, since the one connection cannot write in the midst of a query
		rows, err := d.collect("json", "run = ? AND seq > ? ORDER BY seq LIMIT 1000", run, seq)
		for _, row := range rows {
			if seq, err = row.Seq, cmp.Or(err, row.damage); err == nil {
				err = d.derive(row.Event)
			}
		}
		if err != nil {
			d.rollBack()
		}
		if err != nil || len(rows) == 0 {
			return err
		}
	}
}
