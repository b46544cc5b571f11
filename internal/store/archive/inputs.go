package archive

import (
	"fmt"
	"iter"
	"log/slog"
	"slices"
	"sync"

	"roadstream/event"
	"roadstream/internal/logic/words"
	"roadstream/internal/store/eventfile"
)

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
func (in *Inputs) Holds(file event.File, _ func() bool) bool {
	in.found.Store(key{file.ID, file.Track}, true)
	return false
}

func (in *Inputs) has(file event.File) bool {
	_, found := in.found.Load(key{file.ID, file.Track})
	return found
}

// CheckReplaceable refuses to replace a database, or a file that imports have added to, unless this run makes all of
// it again. It is given each file's path with the first event of each of its runs.
func (in *Inputs) CheckReplaceable(setups iter.Seq2[string, *event.Event]) error {
	kept, gone := map[string]bool{}, map[string][]string{} // by path
	var paths []string
	for path, first := range setups {
		kept[path] = kept[path] || first.Setup.Appended || eventfile.IsDatabase(path)
		files := filesOf(first.Setup)
		if len(files) == 0 || slices.ContainsFunc(files, func(f event.File) bool { return !in.has(f) }) {
			paths, gone[path] = append(paths, path), append(gone[path], first.Source)
		}
	}
	for _, path := range slices.Compact(paths) {
		if kept[path] {
			return fmt.Errorf("%s holds footage that is not given now (%s), and this run would erase it; "+
				"add --append to keep it, give another --out, or move the file away first", path, some(gone[path]))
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
