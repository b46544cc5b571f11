package review

import (
	"context"
	"iter"

	"roadstream/event"
	"roadstream/internal/store/eventdb"
)

// outlineStride gives a frame every second or two, which is enough for a route.
const outlineStride = 24

// database is the store of an SQLite file. It may hold months, so opening reads only an outline of each drive.
type database struct{ *eventdb.Browser }

func (db database) event(ctx context.Context, at place) (*event.Event, error) {
	text, err := db.Event(ctx, at.at)
	if err != nil {
		return nil, err
	}
	return decodeJSON(text)
}

func openDatabase(ctx context.Context, path string) (*Library, error) {
	browser, err := eventdb.Browse(path)
	if err != nil {
		return nil, err
	}
	l := newLibrary(database{browser}, true)
	runs, err := browser.Runs(ctx)
	for i := 0; i < len(runs) && err == nil; i++ {
		err = l.readOutline(ctx, browser, runs[i])
	}
	if err != nil {
		_ = l.Close()
		return nil, err
	}
	return l, nil
}

func (l *Library) readOutline(ctx context.Context, browser *eventdb.Browser, run string) (err error) {
	records, err := browser.Outline(ctx, run, outlineStride)
	var d *drive
	for at, e := range l.decodeAll(records, skimJSON) {
		d = l.driveOf(e)
		l.index(d, e, at)
	}
	if d != nil && err == nil {
		d.changes, d.unread = nil, true
		d.agents, err = browser.Agents(ctx, run)
	}
	return err
}

// readChanges fills in a copy of a drive, and the drive itself, if the changes are still in the database.
func (l *Library) readChanges(ctx context.Context, d *drive) error {
	if !d.unread {
		return nil
	}
	l.reading.Lock() // so that the requests which open a drive read it once
	defer l.reading.Unlock()
	if *d, _ = l.drive(d.id); !d.unread {
		return nil
	}
	for after := uint64(0); ; {
		records, err := l.store.(database).Changes(ctx, d.run, after)
		if err != nil {
			return err
		}
		if len(records) == 0 {
			break
		}
		for at, e := range l.decodeAll(records, skimJSON) {
			d.changes = append(d.changes, l.phrases.rowOf(e, at))
		}
		after = records[len(records)-1].Seq
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.byID[d.id].changes, l.byID[d.id].unread = d.changes, false
	return nil
}

func (l *Library) decodeAll(records []eventdb.Record, decode func([]byte) (*event.Event, error)) iter.Seq2[place, *event.Event] {
	return func(yield func(place, *event.Event) bool) {
		for _, record := range records {
			if e, err := decode(record.JSON); err != nil {
				l.noteDamage()
			} else if !yield(place{at: record.ID}, e) {
				return
			}
		}
	}
}
