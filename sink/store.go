package sink

import (
	"context"
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"roadstream/event"
	"roadstream/internal/store/archive"
	"roadstream/internal/support/output"
	"roadstream/internal/support/usage"
)

// OpenArchive reads what the targets of an import already hold.
func OpenArchive(targets []Target) (*archive.Archive, error) {
	type store struct {
		Target
		archive.Files
	}
	var stores []archive.Store
	for _, target := range targets {
		switch files, readable := target.Output().(archive.Files); {
		case readable:
			stores = append(stores, store{target, files})
		case target.Clips != nil:
			return nil, usage.Errorf("--append cannot add to the dump %s, whose lines do not say which footage "+
				"they are of; write it in a run of its own", target)
		case target.IsFile():
			return nil, usage.Errorf("--append cannot add to %s while it rotates, since segments may be moved or "+
				"deleted; {source} in its name gives each drive a file", target)
		}
	}
	return archive.Open(stores)
}

// Setups yields the first event of each run in the files that a run on some sources would replace, with its path.
func Setups(targets, sources []string) iter.Seq2[string, *event.Event] {
	return func(yield func(string, *event.Event) bool) {
		more := true
		for _, target := range targets {
			for _, path := range paths(target, sources) {
				if setups := formats[extension(path)].setups; setups != nil {
					setups(path, func(first *event.Event) { more = more && yield(path, first) })
				}
			}
		}
	}
}

// storeReader reads one kind of file without changing it.
type storeReader interface {
	// outline fails if the file is torn or damaged, or is someone else's.
	outline(path string) ([]*event.Event, error)
	// salvaged yields the events up to the damage, and those after it if the format allows.
	salvaged(path string) iter.Seq2[*event.Event, error]
}

// outlineAll is [archive.Files.Outline] for a writer that embeds the pool.
func (p *pool[F, C]) outlineAll(writer EventWriter, reader storeReader, visit func(*event.Event)) (setAside []string, err error) {
	for _, path := range p.existing(reader) {
		if err := p.claimFile(path); err != nil {
			return nil, err
		}
		events, err := reader.outline(path)
		if err != nil { // the writer knows what to mend, what to set aside and what to refuse
			p.aside = ""
			_, err = p.file(path)
			if err == nil && p.aside != "" {
				setAside = append(setAside, p.aside)
				err = refill(writer, reader.salvaged(p.aside))
			}
			if err != nil {
				return nil, err
			}
			events, err = reader.outline(path)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot add to %s: %w", path, err)
		}
		for _, e := range events {
			visit(e)
		}
	}
	return setAside, nil
}

var globMarks = strings.NewReplacer(sourceField, "*", `\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)

// existing returns the target's files. Of those that fit a pattern, it takes only the ones that are named for their source.
func (p *pool[F, C]) existing(reader storeReader) []string {
	found, _ := filepath.Glob(globMarks.Replace(p.pattern))
	return slices.DeleteFunc(found, func(path string) bool {
		if path == p.pattern {
			return len(output.Head(path)) == 0
		}
		for e, err := range reader.salvaged(path) {
			return err != nil || PathFor(p.pattern, e.Source) != path
		}
		return true
	})
}

// refill writes each run up to its first missing event. A pruned run lacks many, so it gets all that are left.
func refill(writer EventWriter, events iter.Seq2[*event.Event, error]) error {
	last, pruned := map[string]uint64{}, map[string]bool{}
	for e, err := range events {
		if err != nil || e.Seq != last[e.Run]+1 && !pruned[e.Run] {
			continue
		}
		last[e.Run], pruned[e.Run] = e.Seq, pruned[e.Run] || e.Setup.IsPruned()
		if err := writer.WriteEvent(context.Background(), e); err != nil {
			return err
		}
	}
	_, err := writer.Commit()
	return err
}
