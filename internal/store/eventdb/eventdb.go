// Package eventdb keeps events in SQLite, with the tubes, label intervals and incidents that they describe.
package eventdb

import (
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	_ "modernc.org/sqlite" // which needs no cgo
)

const applicationID = 0x524f4144 // "ROAD"

var errNoTables = errors.New("roadstream did not write this database, which has no tables")

// DB is an open database. What is added shows once it is flushed.
type DB struct {
	Reader
	path       string
	inProgress bool
	prepared   map[string]*sql.Stmt
}

// IsNamed reports whether a path has a database's extension.
func IsNamed(path string) bool { return strings.EqualFold(filepath.Ext(path), ".sqlite") }

func newDB(pool *sql.DB, path string) *DB {
	return &DB{Reader: Reader{pool}, path: path, prepared: map[string]*sql.Stmt{}}
}

// connect returns a pool of one connection, so that a transaction can span statements, and the
// database's version, which is 0 if it has no tables yet.
func connect(path, mode string) (pool *sql.DB, found int, err error) {
	return connectWithin(path, mode, time.Minute)
}

// connectWithin waits only so long for each lock.
func connectWithin(path, mode string, patience time.Duration) (pool *sql.DB, found int, err error) {
	path, err = filepath.Abs(path)
	if err != nil {
		return nil, 0, err
	}
	options := fmt.Sprintf("_pragma=busy_timeout(%d)&mode=%s", patience.Milliseconds(), mode)
	address := url.URL{Scheme: "file", Path: path, RawQuery: options}
	pool, err = sql.Open("sqlite", address.String())
	if err != nil {
		return nil, 0, err
	}
	pool.SetMaxOpenConns(1)
	var id, tables int
	const header = `SELECT *, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version`
	err = pool.QueryRow(header).Scan(&id, &found, &tables)
	switch {
	case err != nil:
	case id != applicationID && tables > 0:
		err = errors.New("roadstream did not write this database")
	case id != applicationID && mode != "rwc":
		err = errNoTables
	case found > version:
		err = fmt.Errorf("the database has version %d, which needs a newer roadstream", found)
	case tables == 0:
		return pool, 0, nil
	default:
		return pool, found, nil
	}
	return nil, 0, errors.Join(err, pool.Close())
}

// Open opens a database for writing, and makes or migrates it if need be.
func Open(path string) (*DB, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	pool, found, err := connect(path, "rwc")
	if err != nil {
		return nil, err
	}
	if found == 0 {
		_, _ = pool.Exec("PRAGMA auto_vacuum = FULL") // or else shrink sees to it
	}
	d := newDB(pool, path)
	if found < version {
		err = d.migrate(max(found, 0))
	} else {
		err = d.startLog()
	}
	if err != nil {
		return nil, errors.Join(err, d.Close())
	}
	d.shrink()
	return d, nil
}

// startLog turns to a write-ahead log, with which a long query does not hold up the sink.
func (d *DB) startLog() error {
	_, err := d.pool.Exec("PRAGMA busy_timeout = 2000; PRAGMA journal_mode = WAL")
	if err != nil && !mayBeFull(err) {
		return fmt.Errorf("another program may be in the midst of reading it: %w", err)
	}
	if err == nil {
		_, err = d.pool.Exec("PRAGMA busy_timeout = 60000; PRAGMA synchronous = NORMAL")
	}
	return err
}

// exec runs a statement in the open transaction, and returns how many rows it changed. A failure
// undoes the transaction, so that half an event is never flushed.
func (d *DB) exec(statement string, arguments ...any) (changed int64, err error) {
	defer func() {
		if err != nil {
			d.rollBack()
		}
	}()
	if !d.inProgress {
		d.giveTurn()
		if _, err := d.pool.Exec("BEGIN IMMEDIATE"); err != nil {
			return 0, err
		}
		d.inProgress = true
	}
	if d.prepared[statement] == nil {
		d.prepared[statement], err = d.pool.Prepare(statement)
		if err != nil {
			return 0, err
		}
	}
	result, err := d.prepared[statement].Exec(arguments...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (d *DB) rollBack() {
	_, _ = d.pool.Exec("ROLLBACK") // SQLite may have done so already
	d.inProgress = false
}

// Clear removes every event, and leaves the verdicts, and any tables and views that the user added.
func (d *DB) Clear() error {
	for _, table := range append([]string{"event_rows"}, derivedTables...) {
		if _, err := d.exec("DELETE FROM " + table); err != nil {
			return err
		}
	}
	_, err := d.exec(countErasure)
	return err
}

// Flush shows readers all that has been added.
func (d *DB) Flush() (err error) {
	if d.inProgress {
		d.inProgress = false
		_, err = d.pool.Exec("COMMIT")
	}
	return err
}

// Sync flushes, and writes the log through to the disk.
func (d *DB) Sync() error {
	if err := d.Flush(); err != nil {
		return err
	}
	_, err := d.pool.Exec("PRAGMA wal_checkpoint(PASSIVE)")
	return err
}

// Close leaves one plain file, which can be read from anywhere, unless a reader has it open.
func (d *DB) Close() error {
	err := d.Flush()
	_, _ = d.pool.Exec("PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE")
	return errors.Join(err, d.pool.Close())
}
