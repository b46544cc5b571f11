package eventdb

import (
	"database/sql"
	"encoding/json"
	"errors"

	"roadstream/event"
)

// Temp is a database in a file that SQLite unlinks at once, so it goes with the process, however that ends.
// Only its table of events is filled. One goroutine may add while others read.
type Temp struct {
	Reader
	insert, drop  *sql.Stmt
	capacity, end int64
}

// OpenTemp returns an empty database, which keeps the newest events that fit in so many bytes.
func OpenTemp(capacity int64) (*Temp, error) {
	pool, err := sql.Open("sqlite", "")
	if err != nil {
		return nil, err
	}
	pool.SetMaxOpenConns(1) // which alone has the file
	t := &Temp{Reader: Reader{pool}, capacity: capacity}
	if _, err = pool.Exec("PRAGMA page_size = 16384; PRAGMA journal_mode = MEMORY;" + schema(1)); err == nil {
		t.insert, err = pool.Prepare("INSERT OR IGNORE INTO events VALUES (?, ?, ?, ?, ?, ?, ?, nullif(?, 0), ?, ?)")
	}
	if err == nil {
		t.drop, err = pool.Prepare("DELETE FROM events WHERE id < ?")
	}
	if err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	return t, nil
}

// Add stores an event under a key for its run. Its id is the count of bytes added so far, so that the
// oldest rows can be dropped by id. It is returned even on failure.
func (t *Temp) Add(run string, e *event.Event) (id int64, err error) {
	const rowOverhead = 128
	whole, err := json.Marshal(e)
	t.end += int64(len(whole)) + rowOverhead
	if err == nil && t.end > t.capacity {
		_, err = t.drop.Exec(t.end - t.capacity)
	}
	if err == nil {
		_, err = t.insert.Exec(eventColumns(t.end, run, e, string(whole))...)
	}
	return t.end, err
}
