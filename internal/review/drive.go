package review

import (
	"cmp"
	"math"
	"slices"

	"roadstream/event"
	"roadstream/internal/store/eventdb"
)

// A drive is the index of one run of one source. Its slices are in the order of seq.
type drive struct {
	id, source, run string // id is also its run in the database
	setup           *event.Setup
	began           int64   // Unix microseconds at offset 0, or 0
	length          float64 // the greatest offset
	lastSeq         uint64
	agents          map[string]int // read it only with the lock

	keyEvents      []row             // statuses, cameras and the events of incidents, which are few and are held whole
	changes        []row             // starts, updates and ends
	changesPending bool              // the changes are still in the database
	frames         []frameEntry      // all of them, or a sample of a database's
	framesPending  bool              // the same as changesPending
	driven         *eventdb.Odometer // a database's, which needs no frames

	summary *Drive // nil once it is out of date
}

// A row is what searching needs of an event that is not a frame.
type row struct {
	id          int64 // in the database, where it rises as events are stored
	seq         uint64
	offset      float64
	time        int64
	frame, tube int
	*searchTerms
	decoded *event.Event // only of a key event
}

// A frameEntry is a frame's place in the database, in time and on the ground.
type frameEntry struct {
	id              int64
	seq             uint64
	frame           int
	offset          float64
	lat, lon, speed float64
	hasFix          bool
}

func entryOf(frame *event.Event, id int64) frameEntry {
	m := frameEntry{id: id, seq: frame.Seq, frame: frame.Frame, offset: frame.Offset}
	if p := frame.Position; p != nil {
		m.lat, m.lon, m.speed, m.hasFix = p.Lat, p.Lon, p.Speed, true
	}
	return m
}

// isLiveCamera reports whether the drive is a camera's that goes on without clips, whose frames are not kept.
func (l *Library) isLiveCamera(d *drive) bool {
	return l.running && d.setup != nil && d.setup.Live && !d.hasClips()
}

func (d *drive) hasClips() bool { return d.setup != nil && d.setup.Clips != nil }

// index adds an event to its drive. A frame event need not have its objects.
func (l *Library) index(d *drive, e *event.Event, id int64) {
	d.setup, d.summary = cmp.Or(d.setup, e.Setup), nil
	d.length, d.lastSeq = max(d.length, e.Offset), max(d.lastSeq, e.Seq)
	if d.began == 0 && e.Time != 0 {
		d.began = e.Time - int64(math.Round(e.Offset*1e6))
	}
	switch {
	case e.Type == event.Frame && !l.isLiveCamera(d):
		d.frames = append(d.frames, entryOf(e, id))
	case isKeyEvent(e):
		keyEvent := l.terms.rowOf(e, id)
		keyEvent.decoded = e
		d.keyEvents = append(d.keyEvents, keyEvent)
	case isChange(e):
		d.changes = append(d.changes, l.terms.rowOf(e, id))
		if e.Type == event.Start {
			d.agents[e.Object.Agent]++
		}
	}
}

func isKeyEvent(e *event.Event) bool {
	return e.Type == event.Status || e.Type == event.Camera || e.Type.OfIncident() || e.Spell != nil
}

func isChange(e *event.Event) bool {
	return e.Type == event.Start || e.Type == event.Update || e.Type == event.End
}

// sortBySeq puts right a file whose events are out of order or repeated, as files that were joined may be.
func (d *drive) sortBySeq() {
	d.keyEvents = inOrder(d.keyEvents, func(r row) uint64 { return r.seq })
	d.changes = inOrder(d.changes, func(r row) uint64 { return r.seq })
	d.frames = inOrder(d.frames, func(m frameEntry) uint64 { return m.seq })
	clear(d.agents)
	for _, change := range d.changes {
		if change.kind == event.Start {
			d.agents[change.Agent]++
		}
	}
}

func inOrder[T any](items []T, seq func(T) uint64) []T {
	slices.SortStableFunc(items, func(a, b T) int { return cmp.Compare(seq(a), seq(b)) })
	return slices.CompactFunc(items, func(a, b T) bool { return seq(a) == seq(b) })
}

func (d *drive) files() []event.File {
	if d.setup == nil {
		return nil
	}
	return d.setup.Files
}
