package review

import (
	"context"
	"iter"
	"math"
	"sort"

	"roadstream/event"
	"roadstream/internal/store/eventdb"
)

// sampleStride gives a frame every second or two, which is enough for a route.
const sampleStride = 24

// openDatabase reads only a sample of each drive, since a database may hold months.
func openDatabase(ctx context.Context, path string) (*Library, error) {
	db, err := eventdb.OpenReader(path)
	if err != nil {
		return nil, err
	}
	l := newLibrary(db)
	runs, err := db.Runs()
	for i := 0; i < len(runs) && err == nil; i++ {
		if err = ctx.Err(); err == nil {
			err = l.readSample(runs[i])
		}
	}
	if err != nil {
		_ = l.Close()
		return nil, err
	}
	return l, nil
}

func (l *Library) readSample(run string) error {
	rows, err := l.db.Sample(run, sampleStride)
	var d *drive
	for id, e := range l.undamaged(rows) {
		d = l.driveOf(e)
		l.index(d, e, id)
	}
	if d != nil && err == nil {
		d.changes, d.changesPending = nil, true
		d.agents, err = l.db.Agents(run)
	}
	return err
}

// readChanges fills in a copy of a drive, and the drive itself, if the changes are still in the database.
func (l *Library) readChanges(ctx context.Context, d *drive) error {
	if !d.changesPending {
		return nil
	}
	l.loadMutex.Lock() // so that the requests which open a drive read it once
	defer l.loadMutex.Unlock()
	if *d, _ = l.drive(d.id); !d.changesPending {
		return nil
	}
	for after := uint64(0); ctx.Err() == nil; {
		rows, err := l.db.Changes(d.key, after)
		if err != nil {
			return err
		}
		if len(rows) == 0 {
			l.mutex.Lock()
			defer l.mutex.Unlock()
			l.byID[d.id].changes, l.byID[d.id].changesPending = d.changes, false
			return nil
		}
		for id, e := range l.undamaged(rows) {
			d.changes = append(d.changes, l.terms.rowOf(e, id))
		}
		after = rows[len(rows)-1].Seq
	}
	return ctx.Err()
}

// Frames returns a drive's frame events with offsets from from up to to.
func (l *Library) Frames(id string, from, to float64) ([]*event.Event, error) {
	d, err := l.drive(id)
	if err != nil {
		return nil, err
	}
	first, last := uint64(0), uint64(math.MaxUint64)
	if i := sort.Search(len(d.frames), func(i int) bool { return d.frames[i].offset >= from }); i > 0 {
		first = d.frames[i-1].seq
	}
	if i := sort.Search(len(d.frames), func(i int) bool { return d.frames[i].offset >= to }); i < len(d.frames) {
		last = d.frames[i].seq
	}
	rows, err := l.db.Frames(d.key, first, last, from, to)
	frames := []*event.Event{}
	for _, e := range l.undamaged(rows) {
		frames = append(frames, ForBrowser(e))
	}
	return frames, err
}

func (l *Library) undamaged(rows []eventdb.Row) iter.Seq2[int64, *event.Event] {
	return func(yield func(int64, *event.Event) bool) {
		for _, row := range rows {
			if row.Event == nil {
				l.mutex.Lock()
				l.note("Some of the events are damaged, and are left out. “roadstream events” on this file says which.")
				l.mutex.Unlock()
			} else if !yield(row.ID, row.Event) {
				return
			}
		}
	}
}
