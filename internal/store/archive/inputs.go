package archive

import (
	"fmt"
	"iter"
	"log/slog"
	"slices"
	"sync"

	"roadstream/event"
	"roadstream/internal/logic/words"
)

// footage is one track of a file, wherever that is.
type footage struct {
	id    string
	track int
}

func footageOf(file event.File) footage { return footage{file.ID, file.Track} }

// filesOf takes an input without files, such as a video of a dump, for one file.
func filesOf(setup *event.Setup) []event.File {
	switch {
	case setup.Live:
		return nil
	case len(setup.Files) == 0 && setup.Input != "":
		return []event.File{{ID: setup.Input, FirstFrame: 1}}
	}
	return setup.Files
}

// Inputs is the footage that a command was given. Its methods are safe for concurrent use.
type Inputs struct{ found sync.Map }

// Holds notes what it is asked, as an ingest.Archive that passes over nothing.
func (in *Inputs) Holds(id string, track int) bool {
	in.found.Store(footage{id, track}, true)
	return false
}

func (in *Inputs) has(file event.File) bool {
	_, found := in.found.Load(footageOf(file))
	return found
}

// CheckReplaceable refuses to replace a file that imports have added to, unless this run makes all of it again.
// It is given each file's path with the first event of each of its runs.
func (in *Inputs) CheckReplaceable(setups iter.Seq2[string, *event.Event]) error {
	imported, gone := map[string]bool{}, map[string][]string{} // by path
	var paths []string
	for path, first := range setups {
		imported[path] = imported[path] || first.Setup.Appended
		files := filesOf(first.Setup)
		if len(files) == 0 || slices.ContainsFunc(files, func(f event.File) bool { return !in.has(f) }) {
			paths, gone[path] = append(paths, path), append(gone[path], first.Source)
		}
	}
	for _, path := range slices.Compact(paths) {
		if imported[path] {
			return fmt.Errorf("%s holds earlier imports whose footage is not given now (%s), and this run would replace them; "+
				"add --append to keep them, give another --out, or move it away first", path, some(gone[path]))
		}
		slog.Warn("replacing the events of other footage; --append would keep them", "output", path, "sources", some(gone[path]))
	}
	return nil
}

// some names the first few of many sources.
func some(sources []string) string {
	const few = 3
	if len(sources) > few+1 {
		sources = append(sources[:few:few], fmt.Sprint(len(sources)-few, " more"))
	}
	return words.List(sources, "and")
}
