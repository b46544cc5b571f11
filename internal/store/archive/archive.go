// Package archive lets an import add to files of events. The files are the only record of what has been
// imported, so that record cannot be lost apart from them, or disagree with them.
//
// An import goes in three steps. [Open] reads what the files hold. [Archive.Holds] tells ingest what to
// pass over, and [Archive.Plan] looks at what was given. [Archive.Settle] then leaves every earlier
// run ended, and the same in each file, but for those that the import resumes.
//
// record.go has the one record that all of this goes by: which footage is held, and what each output is owed.
package archive

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"roadstream/event"
	"roadstream/internal/support/usage"
)

// Archive is the files of events that an import adds to.
type Archive struct {
	Inputs

	stores []*store
	runs   []*run // the fullest copy of each, in the order of their beginnings
	held   holdings
	damage error
}

// Store is an output whose events can be read back, and taken out again.
type Store interface {
	// String is the name that the user gave it.
	String() string
	// Filtered reports whether WriteEvent keeps only some events.
	Filtered() bool
	WriteEvent(context.Context, *event.Event) error
	Files
}

// Files is the part of a Store that depends on its format.
type Files interface {
	// Outline visits, in order, at least the status events and the last event of each run. It cuts off a torn
	// last record. After other damage the file is set aside, and a new one gets each run as far as it can be read.
	Outline(visit func(*event.Event)) (setAside []string, err error)
	// ReadRun yields the events of a run that have been flushed.
	ReadRun(source, run string) iter.Seq2[*event.Event, error]
	// Cut durably removes a run's events from a seq on.
	Cut(source, run string, from uint64) error
	// Commit makes all that has been written durable.
	Commit() (cursor []byte, err error)
}

// store is a Store, and what it was found to hold.
type store struct {
	Store
	runs map[string]*run
}

// Open reads what the stores hold.
func Open(stores []Store) (*Archive, error) {
	a := &Archive{}
	for _, s := range stores {
		a.stores = append(a.stores, &store{Store: s})
	}
	if !slices.ContainsFunc(a.stores, (*store).takesAll) {
		return nil, usage.Errorf("--append needs an --out that keeps every event, and so knows what has been " +
			"imported: FILE.sqlite, FILE.jsonl or FILE.msgpack")
	}
	err := a.survey()
	a.held = a.holdingsOf(slices.DeleteFunc(slices.Clone(a.runs), func(r *run) bool { return !r.isSettled() }))
	return a, err
}

// takesAll reports whether the store has no filter, and so can say what it holds.
func (s *store) takesAll() bool { return !s.Filtered() }

func (a *Archive) survey() error {
	a.runs = nil
	places := map[string]int{}
	for _, s := range a.stores {
		found, err := a.outline(s)
		if err != nil {
			return err
		}
		for _, r := range found {
			place, known := places[r.id]
			switch {
			case !s.takesAll() || r.setup == nil:
			case !known:
				places[r.id], a.runs = len(a.runs), append(a.runs, r)
			case r.isFullerThan(a.runs[place]):
				a.runs[place] = r
			}
		}
	}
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

// Knows reports whether a target says itself what it has. A webhook cannot, nor can a filtered file.
func (a *Archive) Knows(target string) bool { return a.storeNamed(target) != nil }

func (a *Archive) storeNamed(name string) *store {
	for _, s := range a.stores {
		if s.String() == name && s.takesAll() {
			return s
		}
	}
	return nil
}

func (a *Archive) find(id string) *run {
	if i := slices.IndexFunc(a.runs, func(r *run) bool { return r.id == id }); i >= 0 {
		return a.runs[i]
	}
	return nil
}

// Ended reports whether any file has a run's end.
func (a *Archive) Ended(run string) bool {
	r := a.find(run)
	return r != nil && r.last.EndsRun()
}
