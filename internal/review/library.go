// Package review indexes events by drive, so that any moment, incident or event of them can be had at
// once. The events themselves stay in SQLite: in the user's database, or else in a temporary one.
package review

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"roadstream/event"
	"roadstream/internal/store/eventdb"
)

// ErrNoDrive is the error for an id that no drive has.
var ErrNoDrive = errors.New("there is no such drive")

// Library holds the drives of one file or one process. It is safe for concurrent use.
type Library struct {
	db      eventdb.Reader
	temp    *eventdb.Temp // behind db, unless that is the user's
	running bool          // or else a run that has not ended never will

	opened     time.Time
	edition    string // of the user's database
	keepsItems bool   // the same
	verdicts   *verdicts
	placed     atomic.Pointer[placement]

	loadMutex sync.Mutex // held to read a database's drives, which alone use terms

	mutex    sync.Mutex
	drives   []*drive // only of temp; the user's database lists its own
	byID     map[string]*drive
	terms    termsCache
	notes    []string
	added    int   // key events, by a run that goes on
	capacity int64 // of temp
	keptFrom int64 // the id before which boxes and tubes have been evicted
}

func newLibrary(db eventdb.Reader) *Library {
	return &Library{db: db, byID: map[string]*drive{}, terms: termsCache{}, opened: time.Now()}
}

func newTemporary(capacity int64) (*Library, error) {
	temp, err := eventdb.OpenTemp(capacity)
	if err != nil {
		return nil, fmt.Errorf("cannot make a temporary database: %w", err)
	}
	l := newLibrary(temp.Reader)
	l.temp, l.capacity = temp, capacity
	return l, nil
}

// Close lets go of the database.
func (l *Library) Close() error { return l.db.Close() }

// driveOf finds or makes an event's drive in temp. Its id is its run's, unless another source has taken that.
func (l *Library) driveOf(e *event.Event) *drive {
	id := e.Run
	for l.byID[id] != nil && (l.byID[id].source != e.Source || l.byID[id].run != e.Run) {
		id += "/" + e.Source
	}
	if l.byID[id] == nil {
		d := &drive{id: id, source: e.Source, run: e.Run, agents: map[string]int{}}
		l.byID[id], l.drives = d, append(l.drives, d)
	}
	return l.byID[id]
}

const maxNotes = 10

func (l *Library) note(format string, arguments ...any) {
	if note := fmt.Sprintf(format, arguments...); len(l.notes) < maxNotes && !slices.Contains(l.notes, note) {
		l.notes = append(l.notes, note)
	}
}

// Notes says what could not be read or kept.
func (l *Library) Notes() []string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return append([]string{}, l.notes...)
}

// Footage returns a drive's setup, which is nil if its first event is missing, and its length.
func (l *Library) Footage(id string) (setup *event.Setup, length float64, err error) {
	d, err := l.drive(id)
	return d.setup, d.length, err
}

// drive returns a copy that can be read without the lock, as a drive's slices are only ever appended to or replaced.
func (l *Library) drive(id string) (drive, error) {
	d, known := l.indexed(id)
	if !known && l.temp == nil {
		if err := l.readDrive(id); err != nil {
			return d, err
		}
		d, known = l.indexed(id)
	}
	if !known {
		return d, ErrNoDrive
	}
	return d, nil
}

func (l *Library) indexed(id string) (d drive, known bool) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.byID[id] == nil {
		return d, false
	}
	return *l.byID[id], true
}

// chosen returns copies of the drive with an id, or of all drives for "".
func (l *Library) chosen(id string) ([]drive, error) {
	if id != "" {
		d, err := l.drive(id)
		return []drive{d}, err
	}
	return l.copies(l.all()), nil
}

func (l *Library) copies(ids []string) (drives []drive) {
	for _, id := range ids {
		if d, known := l.indexed(id); known {
			drives = append(drives, d)
		}
	}
	return drives
}

// all indexes every drive, and lists them in the order that they were made.
func (l *Library) all() (ids []string) {
	if l.temp == nil {
		return l.readDrives(l.db.Runs())
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, d := range l.drives {
		ids = append(ids, d.id)
	}
	return ids
}

// newest is all for the latest drives, of one vehicle or of any. With 0, it leaves none out.
func (l *Library) newest(most int, vehicle string) (ids []string, older int) {
	var runs []string
	var err error
	var total int
	switch {
	case vehicle != "" && l.keepsItems:
		runs, err = l.db.RunsOfVehicle(vehicle)
		total = len(runs)
		runs = runs[:min(total, cmp.Or(most, total))]
	case vehicle == "" && l.temp == nil && most > 0:
		runs, total, err = l.db.NewestRuns(most)
	default:
		return l.newestIndexed(most, vehicle)
	}
	slices.Reverse(runs)
	return l.readDrives(runs, err), max(total-len(runs), 0)
}

func (l *Library) newestIndexed(most int, vehicle string) (ids []string, older int) {
	drives := slices.DeleteFunc(l.summaries(l.all()), func(d *Drive) bool { return vehicle != "" && d.Vehicle != vehicle })
	if most > 0 {
		slices.SortStableFunc(drives, func(a, b *Drive) int { return cmp.Compare(orZero(a.Time), orZero(b.Time)) })
		older = max(len(drives)-most, 0)
	}
	for _, d := range drives[older:] {
		ids = append(ids, d.ID)
	}
	return ids, older
}
