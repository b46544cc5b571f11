package sink

import (
	"fmt"
	"iter"

	"roadstream/event"
	"roadstream/internal/store/eventdb"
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

func (d *databases) Cut(source, run string, from uint64) error {
	path := PathFor(d.pattern, source)
	db, err := d.file(path)
	if err != nil {
		return err
	}
	if err := db.Cut(run, from); err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return db.Sync()
}
