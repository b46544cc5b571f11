package archive

import (
	"fmt"
	"slices"

	"roadstream/event"
)

// kept returns the files of a run that stay as they are. Of a run that is not settled, the rest is given,
// and will be imported again. So a run is taken out only as far as it can be made again.
func (a *Archive) kept(r *run) []event.File {
	files := r.begun()
	for !r.isSettled() && len(files) > 0 && a.has(files[len(files)-1]) {
		files = files[:len(files)-1]
	}
	return files
}

// Plan is for when Holds has been asked about all that was given. It reports whether some of the answers
// have changed, so that the sources must be opened again.
func (a *Archive) Plan() (again bool, err error) {
	was := a.held
	a.held = a.holdingsOf(a.runs)
	for _, r := range a.runs {
		for _, file := range a.kept(r) {
			again = again || a.has(file) && !was.has(footageOf(file))
		}
		for _, s := range a.stores {
			holds := func(file event.File) bool { return a.held.isIn(s, file) }
			if s.takesAll() && a.lacks(s, r) && slices.ContainsFunc(a.kept(r), holds) {
				return false, fmt.Errorf("%s holds only a part of the drive %s, of which %s holds more, so one import cannot add to both; "+
					"import to each by itself this time", s, r.source, r.in)
			}
		}
	}
	return again, nil
}

// lacks reports whether a store lacks a run, and with it some footage that was given and is passed over.
func (a *Archive) lacks(s *store, r *run) bool {
	return s.runs[r.id] == nil &&
		slices.ContainsFunc(a.kept(r), func(file event.File) bool { return a.has(file) && !a.held.isIn(s, file) })
}
