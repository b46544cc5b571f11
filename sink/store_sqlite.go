package sink

import (
	"fmt"
	"iter"
	"strings"

	"roadstream/event"
	"roadstream/internal/store/archive"
	"roadstream/internal/store/eventdb"
	"roadstream/internal/support/output"
)

func (d *databases) Outline(visit func(*event.Event)) (setAside []string, err error) {
	return d.outlineAll(d, d, visit)
}

func (d *databases) outline(path string) (events []*event.Event, err error) {
	if !d.checked[path] {
		if err := eventdb.Check(path); err != nil {
			return nil, err
		}
	}
	for e, err := range eventdb.Outline(path) {
		if err != nil {
			return nil, err
		}
		events = append(events, e)
	}
	d.checked[path] = true
	return events, nil
}

func (*databases) salvaged(path string) iter.Seq2[*event.Event, error] { return eventdb.Read(path) }

func (d *databases) ReadRun(source, run string) iter.Seq2[*event.Event, error] {
	return eventdb.Select(PathFor(d.pattern, source), eventdb.Query{Run: run})
}

func (d *databases) Replace(source, run string, with archive.Events) error {
	path := PathFor(d.pattern, source)
	db, err := d.file(path)
	if err != nil {
		return err
	}
	if err := db.Replace(run, with); err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return db.Sync()
}

// LoadOutbox also asks a database that has just been set aside. A database for each source has no one place for it.
func (d *databases) LoadOutbox() (archive.Outbox, error) {
	if strings.Contains(d.pattern, sourceField) || len(output.Head(d.pattern)) == 0 {
		return d.pool.LoadOutbox()
	}
	if d.aside != "" {
		if outbox, err := eventdb.Outbox(d.aside); err == nil {
			return outbox, nil
		}
	}
	return eventdb.Outbox(d.pattern)
}

func (d *databases) SaveOutbox(outbox archive.Outbox) error {
	if strings.Contains(d.pattern, sourceField) {
		return d.pool.SaveOutbox(outbox)
	}
	d.writing.Lock()
	defer d.writing.Unlock()
	db, err := d.file(d.pattern)
	if err != nil {
		return err
	}
	return db.SaveOutbox(outbox)
}

func (d *databases) Flush() error {
	d.writing.Lock()
	defer d.writing.Unlock()
	return d.pool.Flush()
}

func (d *databases) Commit() ([]byte, error) {
	d.writing.Lock()
	defer d.writing.Unlock()
	if err := d.addHeld(); err != nil {
		return nil, err
	}
	return d.pool.Commit()
}
