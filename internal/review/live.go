package review

import (
	"slices"

	"roadstream/event"
)

// What a library keeps of runs as they happen, which may go on for months.
const (
	maxBytes     = 800_000_000 // of events, which leaves a fifth of a gigabyte for SQLite's own use
	maxKeyEvents = 20_000      // of one drive
	maxDrives    = 4096
)

// New returns an empty library, for runs that are to come. Verdicts go with the file of events at a path, unless
// that is "".
func New(output string) (*Library, error) {
	l, err := newTemporary(maxBytes)
	if err == nil {
		l.running, l.verdicts = true, verdictsOf(output)
	}
	return l, err
}

// Add takes a run's next event, and skips a repeat. It returns the id of the event's drive, and its setup
// if that is known. It is only for a library from [New].
func (l *Library) Add(e *event.Event) (driveID string, setup *event.Setup) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	d := l.driveOf(e)
	if e.Seq > d.lastSeq {
		l.store(d, e)
	}
	return d.id, d.setup
}

// Gaps counts a drive's gaps, as its summary and its timeline do.
func (l *Library) Gaps(driveID string) int {
	d, _ := l.indexed(driveID)
	return len(d.gaps())
}

func (l *Library) store(d *drive, e *event.Event) {
	var id int64
	if e.Type != event.Frame || !l.isLiveCamera(d) {
		var err error
		if id, err = l.temp.Add(d.id, e); err != nil {
			l.note("Only incidents and statuses can be gone back to, as the temporary database fails: %v.", err)
			if !isKeyEvent(e) {
				return
			}
		}
	}
	l.index(d, e, id)
	if isKeyEvent(e) {
		l.added++
	}
	// Evicting a quarter at a time keeps it rare, and keeps the index clear of what is about to be deleted.
	if id-l.keptFrom > l.capacity/8*7 {
		l.evictBefore(l.keptFrom + l.capacity/4)
	}
	if len(d.keyEvents) > maxKeyEvents {
		d.keyEvents = slices.Clone(d.keyEvents[maxKeyEvents/4:])
		l.note("The oldest incidents and statuses are no longer kept here. The outputs have them all.")
	}
	if len(l.drives) > maxDrives {
		oldest := max(slices.IndexFunc(l.drives, (*drive).ended), 0)
		delete(l.byID, l.drives[oldest].id)
		l.drives = slices.Delete(l.drives, oldest, oldest+1)
		l.note("The oldest drives are no longer kept here. The outputs have them all.")
	}
}

func (l *Library) evictBefore(id int64) {
	l.keptFrom = id
	for _, d := range l.drives { // copies of a drive share its slices
		d.changes = slices.DeleteFunc(slices.Clone(d.changes), func(r row) bool { return r.id < id })
		d.frames = slices.DeleteFunc(slices.Clone(d.frames), func(m frameEntry) bool { return m.id < id })
	}
	l.note("The oldest boxes and tubes are no longer kept here. To see them, give an output file to “roadstream review”.")
}

func (d *drive) ended() bool {
	return len(d.keyEvents) > 0 && d.keyEvents[len(d.keyEvents)-1].decoded.EndsRun()
}
