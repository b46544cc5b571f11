package review

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"math"
	"sort"

	"roadstream/event"
	"roadstream/internal/store/eventdb"
)

// sampleStride gives a frame every second or two, which is enough for a route.
const sampleStride = 24

// openDatabase reads no drive until it is asked for, since a database may hold years.
func openDatabase(path string) (*Library, error) {
	db, err := eventdb.OpenReader(path)
	if err != nil {
		return nil, err
	}
	l := newLibrary(db)
	if l.edition, err = db.Edition(); err == nil {
		l.keepsItems, err = db.KeepsItems()
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return l, nil
}

// readDrives returns the ids of those runs that can be read, and notes the others.
func (l *Library) readDrives(runs []string, unlisted error) (ids []string) {
	errs := []error{unlisted}
	for _, run := range runs {
		if _, err := l.drive(run); err == nil {
			ids = append(ids, run)
		} else if !errors.Is(err, ErrNoDrive) {
			errs = append(errs, err)
		}
	}
	if err := cmp.Or(errs...); err != nil {
		l.noteUnread(err)
	}
	return ids
}

func (l *Library) noteUnread(err error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.note("Some drives cannot be read, and are left out: %v.", err)
}

// readDrive indexes all that a list needs of a run, and leaves its frames and changes in the database.
func (l *Library) readDrive(run string) error {
	l.loadMutex.Lock()
	defer l.loadMutex.Unlock()
	if _, known := l.indexed(run); known {
		return nil
	}
	rows, err := l.db.KeyEvents(run)
	summary, summaryErr := l.db.Summary(run)
	agents, agentsErr := l.db.Agents(run)
	if err := cmp.Or(err, summaryErr, agentsErr); err != nil {
		return err
	}
	d := &drive{id: run, run: run, agents: map[string]int{}, length: summary.Seconds}
	for id, e := range l.undamaged(rows) {
		d.source = e.Source
		l.index(d, e, id)
	}
	if d.source == "" {
		return nil
	}
	d.began, d.agents, d.driven = cmp.Or(d.began, summary.Began), agents, &summary.Odometer
	d.changes, d.changesPending, d.frames, d.framesPending = nil, true, nil, true
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.byID[run] = d
	return nil
}

// driveWithFrames is drive, for a caller that needs the frames.
func (l *Library) driveWithFrames(id string) (drive, error) {
	d, err := l.drive(id)
	if !d.framesPending {
		return d, err
	}
	l.loadMutex.Lock() // so that the requests which open a drive read it once
	defer l.loadMutex.Unlock()
	if d, _ = l.indexed(id); !d.framesPending {
		return d, nil
	}
	stride := sampleStride
	if d.setup.IsPruned() { // it is a sample already
		stride = 1
	}
	rows, err := l.db.Sample(d.id, stride)
	if err != nil {
		return d, err
	}
	for id, e := range l.undamaged(rows) {
		d.frames = append(d.frames, entryOf(e, id))
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.byID[id].frames, l.byID[id].framesPending = d.frames, false
	return d, nil
}

// readChanges fills in a copy of a drive, and the drive itself, if the changes are still in the database.
func (l *Library) readChanges(ctx context.Context, d *drive) error {
	if !d.changesPending {
		return nil
	}
	l.loadMutex.Lock() // so that the requests which open a drive read it once
	defer l.loadMutex.Unlock()
	if *d, _ = l.indexed(d.id); !d.changesPending {
		return nil
	}
	for after := uint64(0); ctx.Err() == nil; {
		rows, err := l.db.Changes(d.id, after)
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
	d, err := l.driveWithFrames(id)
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
	rows, err := l.db.Frames(d.id, first, last, from, to)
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
