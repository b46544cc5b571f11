// Package archive lets an import add to files of events. The files are the only record of what has been
// imported, so that record cannot be lost apart from them, or disagree with them.
//
// An import goes in four steps. [Open] reads what the files hold. [Archive.Holds] and [Archive.Plan] tell ingest
// what to pass over. [Archive.Settle] ends what earlier imports left unfinished, and makes the files agree.
// [Archive.Finish] does that again, and so takes out what the new runs have replaced. Nothing is taken out before
// its replacement is stored.
//
// run.go judges how well a run has seen each of its files, record.go decides from that what is held, and
// outbox.go keeps what each output is owed.
package archive

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"

	"roadstream/event"
	"roadstream/internal/support/usage"
)

// Archive is the files of events that an import adds to.
type Archive struct {
	// Redo takes nothing as held.
	Redo bool
	// HasRoadModel is asked only about footage that was imported without the road model.
	HasRoadModel func() bool

	stores []*store
	runs   []*run          // the fullest copy of each, the oldest first
	byID   map[string]*run // the same
	record *record
	damage error

	mutex   sync.Mutex
	given   map[key]*given
	outbox  Outbox
	unsaved bool // the outbox is
}

// Store is an output whose events can be read back, and taken out again.
type Store interface {
	// String is the name that the user gave it.
	String() string
	// Filtered reports whether it keeps only some events.
	Filtered() bool
	// Filter returns what it keeps of an event, or nil.
	Filter(*event.Event) *event.Event
	WriteEvent(context.Context, *event.Event) error
	Files
}

// Events is a series of events, which stops at an error.
type Events = iter.Seq2[*event.Event, error]

// Files is the part of a Store that depends on its format.
type Files interface {
	// Outline visits, in order, at least the status events and the last event of each run. It cuts off a torn
	// last record. After other damage the file is set aside, and a new one gets each run as far as it can be read.
	Outline(visit func(*event.Event)) (setAside []string, err error)
	// ReadRun yields the events of a run that have been flushed.
	ReadRun(source, run string) Events
	// Replace puts other events in a run's place, durably and whole or not at all. They may be read from the run itself.
	Replace(source, run string, with Events) error
	// Commit makes all that has been written durable.
	Commit() (cursor []byte, err error)
	// LoadOutbox returns what SaveOutbox last made durable. That may be called while events are written.
	LoadOutbox() (Outbox, error)
	SaveOutbox(Outbox) error
}

// store is a Store, and what it was found to hold.
type store struct {
	Store
	runs map[string]*run
}

// Open reads what the stores hold.
func Open(stores []Store) (*Archive, error) {
	a := &Archive{HasRoadModel: func() bool { return false }, given: map[key]*given{}, outbox: Outbox{}}
	for _, s := range stores {
		a.stores = append(a.stores, &store{Store: s})
	}
	if !slices.ContainsFunc(a.stores, (*store).takesAll) {
		return nil, usage.Errorf("--append needs an --out that keeps every event, and so knows what has been " +
			"imported: FILE.sqlite, FILE.jsonl or FILE.msgpack")
	}
	if err := a.survey(); err != nil {
		return a, err
	}
	return a, a.loadOutbox()
}

// takesAll reports whether the store has no filter, and so can say what it holds.
func (s *store) takesAll() bool { return !s.Filtered() }

func (a *Archive) survey() error {
	var order []string
	a.runs, a.byID = nil, map[string]*run{}
	for _, s := range a.stores {
		found, err := a.outline(s)
		if err != nil {
			return err
		}
		for _, r := range found {
			switch known := a.byID[r.id]; {
			case !s.takesAll() || r.setup == nil:
			case known == nil:
				a.byID[r.id], order = r, append(order, r.id)
			case r.isFullerThan(known):
				a.byID[r.id] = r
			}
		}
	}
	for _, id := range order {
		a.runs = append(a.runs, a.byID[id])
	}
	a.record = recordOf(a.runs)
	return nil
}

func (a *Archive) outline(s *store) (found []*run, err error) {
	s.runs = map[string]*run{}
	setAside, err := s.Outline(func(e *event.Event) {
		if s.runs[e.Run] == nil {
			s.runs[e.Run] = &run{id: e.Run, source: e.Source, in: s}
			found = append(found, s.runs[e.Run])
		}
		s.runs[e.Run].note(e)
	})
	for _, path := range setAside {
		a.damage = errors.Join(a.damage, fmt.Errorf("%s was damaged, and may lack some of the earlier imports: "+
			"it has what could be read of them, and the damaged file is kept as %s", s, path))
	}
	return found, err
}

// Damage is nil unless a file had to be set aside.
func (a *Archive) Damage() error { return a.damage }

func (a *Archive) storeNamed(name string) *store {
	for _, s := range a.stores {
		if s.String() == name {
			return s
		}
	}
	return nil
}

// Has reports whether any file has a part of a run.
func (a *Archive) Has(run string) bool { return a.byID[run] != nil }

// Ended reports whether any file has a run's end.
func (a *Archive) Ended(run string) bool { return a.Has(run) && a.byID[run].ended() }
