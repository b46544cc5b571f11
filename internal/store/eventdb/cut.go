package eventdb

import (
	"database/sql"
	"encoding/json"
	"errors"

	"roadstream/event"
)

// Cut removes a run's events from a seq on, and makes its tubes and intervals again from those that stay.
// Like Add, it shows whole or not at all.
func (d *DB) Cut(run string, from uint64) error {
	if _, err := d.exec("DELETE FROM events WHERE run = ? AND seq >= ?", run, from); err != nil {
		return err
	}
	for _, table := range []string{"intervals", "tubes", "runs"} {
		if _, err := d.exec("DELETE FROM "+table+" WHERE run = ?", run); err != nil {
			return err
		}
	}
	for seq := uint64(0); ; { // one query each, since the one connection cannot write in the midst of a query
		var line []byte
		var e event.Event
		err := d.pool.QueryRow("SELECT seq, json FROM events WHERE run = ? AND seq > ? ORDER BY seq LIMIT 1", run, seq).Scan(&seq, &line)
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		}
		if err == nil {
			err = json.Unmarshal(line, &e)
		}
		if err != nil {
			d.rollBack()
			return err
		}
		if err := d.follow(&e); err != nil {
			return err
		}
	}
}
