package sink

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"roadstream/event"
	"roadstream/internal/store/eventdb"
	"roadstream/internal/support/output"
	"roadstream/internal/support/usage"
)

// databases is a .sqlite target. Its cursor is the last event given to each database.
type databases struct {
	pool[*eventdb.DB, lastEvent]
	replace bool
	checked map[string]bool // by path
	turned  map[string]bool // the same: the next command will check another share of it
	writing sync.Mutex      // as other outputs save the outbox while events are written
	batches bool
	held    []*event.Event
}

type lastEvent struct {
	Run string
	Seq uint64
}

func (l lastEvent) holdsIn(path string) bool { return eventdb.Has(path, l.Run, l.Seq) }

func openDatabases(pattern string, options Options) (Target, error) {
	const longest = output.MaxName - len("-journal")
	if len(filepath.Base(pattern)) > longest {
		return Target{}, usage.Errorf("the name of a database can have at most %d bytes, since SQLite names its journal after it: %s", longest, pattern)
	}
	d := &databases{replace: options.Replace, checked: map[string]bool{}, turned: map[string]bool{}}
	return Target{Events: d}, d.init(pattern, d.openDatabase)
}

func (d *databases) openDatabase(path string) (*eventdb.DB, error) {
	db, err := eventdb.Open(path)
	if err == nil && !d.checked[path] {
		err = db.Check()
		if err != nil {
			_ = db.Close()
		}
	}
	if eventdb.IsDamage(path, err) {
		if err := d.setAside(path, err); err != nil {
			return nil, err
		}
		db, err = eventdb.Open(path)
	}
	if err == nil && !d.turned[path] {
		if err = db.PassCheckTurn(); err != nil {
			_ = db.Close()
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot add to %s: %w", path, err)
	}
	d.checked[path], d.turned[path] = true, true
	return db, nil
}

func databaseHoldsLiveRun(path string, _ Rotation) bool { return eventdb.HasLiveRun(path) }

func (d *databases) Resume(cursor []byte) (intact bool, err error) {
	d.writing.Lock()
	defer d.writing.Unlock()
	if err := d.addHeld(); err != nil {
		return false, err
	}
	// An import's outbox has opened it. Other outputs may be reading it by now, and would keep it from opening again.
	if _, isOpen := d.opened[d.pattern]; isOpen && cursor == nil && !d.replace {
		return false, nil
	}
	intact, err = d.restore(cursor, true)
	if _, absent := os.Stat(d.pattern); err == nil && absent == nil {
		_, err = d.file(d.pattern) // which refuses someone else's at once
	}
	return intact, err
}

func (d *databases) WriteEvent(_ context.Context, e *event.Event) error {
	d.writing.Lock()
	defer d.writing.Unlock()
	if d.batches {
		return d.hold(e)
	}
	return d.add(e)
}

func (d *databases) add(e *event.Event) error {
	path := PathFor(d.pattern, e.Source)
	db, err := d.file(path)
	if err != nil {
		return err
	}
	if _, known := d.cursors[path]; d.replace && !known {
		err = db.Clear()
	}
	if err == nil {
		err = db.Add(e)
	}
	if eventdb.IsCorrupt(err) { // the next start finds that the cursor does not hold, and fills a new file
		_ = db.Close()
		delete(d.opened, path)
		err = errors.Join(err, d.setAside(path, err))
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	d.cursors[path] = lastEvent{e.Run, e.Seq}
	return nil
}
