// Package archive lets an import add to files of events. The files are the only record of what has been
// imported, so that record cannot be lost apart from them, or disagree with them.
//
// An import goes in three steps. [Open] reads what the files hold. [Archive.Holds] tells ingest what to
// pass over, and [Archive.Plan] looks at what was given. [Archive.Settle] then leaves every earlier
// run ended, and the same in each file, but for those that the import resumes.
package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"roadstream/event"
	"roadstream/internal/support/usage"
)

// Archive is the files of events that an import adds to.
type Archive struct {
	Inputs

	stores []*store
	runs   []*run // the fullest copy of each, in the order of their beginnings
	held   map[footage]bool
	known  map[string]string // the files' IDs, by themselves and by their content alone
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
	held map[footage]bool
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
	a.listKnown()
	a.listHeld(slices.DeleteFunc(slices.Clone(a.runs), func(r *run) bool { return !r.isSettled() }))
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

// Holds reports whether some footage is to be passed over, and notes that it was given.
func (a *Archive) Holds(id string, track int) bool {
	// A file that has gained or lost the time in its name is still the same.
	if known, is := a.known[id]; is {
		id = known
	} else if a.known[contentOf(id)] == contentOf(id) {
		id = contentOf(id)
	}
	a.Inputs.Holds(id, track)
	return a.held[footage{id, track}]
}

func (a *Archive) listKnown() {
	a.known = map[string]string{}
	for _, r := range a.runs {
		for _, file := range filesOf(r.setup) {
			a.known[file.ID], a.known[contentOf(file.ID)] = file.ID, cmp.Or(a.known[contentOf(file.ID)], file.ID)
		}
	}
}

// contentOf leaves out what a file's name adds to its ID.
func contentOf(id string) string {
	content, _, _ := strings.Cut(id, "-")
	return content
}

// Has says how much of a run a target has: the last seq, and whether that is its end.
func (a *Archive) Has(target, run string) (last uint64, ended bool) {
	if s := a.storeNamed(target); s != nil && s.runs[run] != nil {
		return s.runs[run].last.Seq, s.runs[run].last.EndsRun()
	}
	return 0, false
}

// Knows reports whether Has can speak for a target. It cannot for a webhook, or for a filtered file.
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

// Replay gives write the stored events of a run that come after a seq. There are none if the run was taken out.
func (a *Archive) Replay(run string, after uint64, write func(*event.Event) error) error {
	if r := a.find(run); r != nil {
		return r.replay(after, write)
	}
	return nil
}
