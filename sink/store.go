package sink

import (
	"context"
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"roadstream/event"
	"roadstream/internal/support/output"
)

// Store is a target whose events can be read back, and taken out again. That is what lets an import add to it.
type Store interface {
	EventWriter
	// Outline visits, in order, at least the status events and the last event of each run. It only cuts off
	// a torn last record. After other damage the file is set aside, and a new one gets each run as far as it can be read.
	Outline(visit func(*event.Event)) (setAside []string, err error)
	// ReadRun yields the events of a run that have been flushed.
	ReadRun(source, run string) iter.Seq2[*event.Event, error]
	// Cut durably removes a run's events from a seq on.
	Cut(source, run string, from uint64) error
}

// VisitSetups visits the first event of each run in the files that a run on some sources would replace.
func VisitSetups(targets, sources []string, visit func(path string, first *event.Event)) {
	for _, target := range targets {
		for _, path := range paths(target, sources) {
			if setups := formats[extension(path)].setups; setups != nil {
				setups(path, func(first *event.Event) { visit(path, first) })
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

// outlineAll is [Store.Outline] for a writer that embeds the pool.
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

// refill writes each run up to its first missing event.
func refill(writer EventWriter, events iter.Seq2[*event.Event, error]) error {
	last := map[string]uint64{}
	for e, err := range events {
		if err != nil || e.Seq != last[e.Run]+1 {
			continue
		}
		last[e.Run] = e.Seq
		if err := writer.WriteEvent(context.Background(), e); err != nil {
			return err
		}
	}
	_, err := writer.Commit()
	return err
}
