package page

import (
	"context"
	"crypto/rand"
	"slices"
	"sync"
	"time"

	"roadstream/event"
	"roadstream/internal/clip/wire"
	"roadstream/internal/review"
)

const (
	maxSources = 128
	maxFeed    = 1000
	maxSkipped = 100
)

// board holds the recent past. Entries never change, so they are sent on without the lock.
type board struct {
	id      string          // tells a browser that the server has restarted
	library *review.Library // has all that the feed has let go of; nil under review
	stopped <-chan struct{} // closed by Ctrl-C
	began   time.Time
	now     func() time.Time

	mutex     sync.Mutex
	last      uint64 // the id of the newest entry
	sources   []*source
	feed      []entry
	raised    []tally
	connected func() bool
	finished  bool
	skipped   []string
	stored    time.Time // of the event that comes next
}

func newBoard(ctx context.Context, library *review.Library) *board {
	return &board{id: rand.Text(), library: library, stopped: ctx.Done(), began: time.Now(), now: time.Now}
}

type entry struct {
	ID         uint64       `json:"id"`
	Event      *event.Event `json:"event"`
	HasPicture bool         `json:"picture"`
	Drive      string       `json:"drive"`
	Threshold  *float64     `json:"threshold"`
	picture    []byte
}

func entryOf(id uint64, e *event.Event, drive string, setup *event.Setup) entry {
	told := entry{ID: id, Event: review.ForBrowser(e), Drive: drive}
	if setup != nil {
		told.Threshold = &setup.Threshold
	}
	return told
}

func (b *board) source(name string) *source {
	if i := slices.IndexFunc(b.sources, func(s *source) bool { return s.Name == name }); i >= 0 {
		return b.sources[i]
	}
	if len(b.sources) == maxSources {
		idle := func(s *source) bool { return s.State != event.Online || s.Run == "" }
		oldest := max(slices.IndexFunc(b.sources, idle), 0)
		b.sources = slices.Delete(b.sources, oldest, oldest+1)
	}
	b.sources = append(b.sources, &source{summary: summary{Name: name, State: event.Online}})
	return b.sources[len(b.sources)-1]
}

// Attach implements pipeline.Viewer.
func (b *board) Attach(connected func() bool) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.connected = connected
}

// Preview implements pipeline.Viewer.
func (b *board) Preview(preview wire.Preview) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	s := b.source(preview.Source)
	s.waiting = appendRecent(s.waiting, preview, maxWaiting)
}

// Stored implements pipeline.Viewer.
func (b *board) Stored(at time.Time) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.stored = at
}

// Skip notes an input that the run goes on without.
func (b *board) Skip(why string) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.skipped = appendRecent(b.skipped, why, maxSkipped)
}

// Finish notes that no more will come, and reports whether there is anything to look at.
func (b *board) Finish() bool {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.finished = true
	return len(b.feed) > 0
}

// WriteEvent implements sink.EventWriter.
func (b *board) WriteEvent(_ context.Context, e *event.Event) error {
	drive, setup := b.library.Add(e)
	b.mutex.Lock()
	defer b.mutex.Unlock()
	at := b.now() // for news, as the broker's clock may differ from ours
	if !b.stored.IsZero() && b.stored.Before(b.began) {
		at = b.stored
	}
	s := b.source(e.Source)
	if s.Run != e.Run {
		s.summary, s.arrivals = summary{Name: e.Source, Run: e.Run, State: event.Online, drive: drive}, nil
		s.lastSeen = at
	}
	if e.Setup != nil {
		s.Setup = review.WithoutFiles(e.Setup)
	}
	b.last++
	if e.Type == event.Frame {
		s.show(entryOf(b.last, e, drive, setup), at)
		return nil
	}
	b.feed = appendRecent(b.feed, entryOf(b.last, e, drive, setup), maxFeed)
	switch {
	case e.Type == event.Start:
		s.Tubes++
	case e.Type.Raises():
		s.Violations++
		b.raise(entryOf(b.last, e, drive, setup), setup == nil || !setup.Live)
	case e.State == event.Gap:
		s.Lost += e.Lost
	case e.Type == event.Status:
		s.change(e, at)
	}
	return nil
}

func appendRecent[T any](recent []T, item T, most int) []T {
	if len(recent) == most {
		clear(recent[:1]) // lets go of its picture
		recent = recent[1:]
	}
	return append(recent, item)
}

// Resume implements sink.EventWriter. With Flush and Commit it has nothing to do, as nothing outlasts the process.
func (b *board) Resume([]byte) (bool, error) { return true, nil }
func (b *board) Flush() error                { return nil }
func (b *board) Commit() ([]byte, error)     { return nil, nil }
