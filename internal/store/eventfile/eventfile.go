// Package eventfile reads the events in a file of any kind: .jsonl, .msgpack, .sqlite, or - for standard input.
package eventfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"log/slog"
	"os"

	"roadstream/event"
	"roadstream/internal/store/eventdb"
)

// IsDatabase reports whether a path is named as an SQLite file.
func IsDatabase(path string) bool { return eventdb.IsNamed(path) }

// Read yields a file's events, and stops after the first error, which names the file.
func Read(path string) iter.Seq2[*event.Event, error] { return Reader{}.Read(path) }

// A Reader is [Read] with options.
type Reader struct {
	// BeforeRead is called ahead of each read that may block, as behind tail -f. Its error ends the reading.
	BeforeRead func() error
	// Skip says whether to go on after a damaged line of JSON.
	Skip func(damage error) bool
	// Query lets a database leave other events unread. Any other file gives them all.
	Query eventdb.Query
}

// SkipAll is a Reader's Skip that passes over damage in silence.
func SkipAll(error) bool { return true }

// Read yields a file's events.
func (r Reader) Read(path string) iter.Seq2[*event.Event, error] {
	return func(yield func(*event.Event, error) bool) {
		input := os.Stdin
		if path != "-" {
			var err error
			if input, err = os.Open(path); err != nil {
				yield(nil, err)
				return
			}
			defer input.Close()
		}
		skip := func(damage error) bool { return r.Skip != nil && r.Skip(damage) }
		events := event.ReadSkipping(hooked{input, r.BeforeRead}, skip)
		if IsDatabase(path) {
			events = eventdb.Select(path, r.Query)
		}
		for e, err := range events {
			if err != nil {
				err = fmt.Errorf("%s: %w", path, err)
			}
			if !yield(e, err) {
				return
			}
		}
	}
}

type hooked struct {
	io.Reader
	before func() error
}

func (h hooked) Read(buffer []byte) (int, error) {
	if h.before != nil {
		if err := h.before(); err != nil {
			return 0, err
		}
	}
	return h.Reader.Read(buffer)
}

// maxLeadingDamage lines without an event show that a file is of another kind.
const maxLeadingDamage = 100

// Salvage is Read, but warns of damaged lines and skips them. It then ends with an error, which is
// an io.ErrUnexpectedEOF if the only damage is that the file is cut short.
func (r Reader) Salvage(path string) iter.Seq2[*event.Event, error] {
	return func(yield func(*event.Event, error) bool) {
		var (
			skipped     = skippedLines{path: path}
			amongEvents bool
			heldBack    []error // until an event shows that the file is one of events
		)
		warn := func() {
			for ; amongEvents && len(heldBack) > 0; heldBack = heldBack[1:] {
				slog.Warn("skipping a damaged line", "file", path, "damage", heldBack[0])
			}
		}
		r.Skip = func(damage error) bool {
			skipped.count, heldBack = skipped.count+1, append(heldBack, damage)
			skipped.cutShort = skipped.count == 1 && errors.Is(damage, io.ErrUnexpectedEOF)
			warn()
			return len(heldBack) < maxLeadingDamage
		}
		for e, err := range r.Read(path) {
			if err != nil && len(heldBack) > 0 {
				break
			}
			amongEvents, skipped.cutShort = true, false
			if warn(); !yield(e, err) || err != nil {
				return
			}
		}
		switch {
		case len(heldBack) > 0:
			yield(nil, fmt.Errorf("%s: %w", path, heldBack[0]))
		case skipped.count > 0:
			yield(nil, skipped)
		case !amongEvents && r.Query.Runs == nil:
			slog.Warn("the file has no events", "file", path)
		}
	}
}

type skippedLines struct {
	path     string
	count    int
	cutShort bool
}

func (s skippedLines) Is(target error) bool { return s.cutShort && target == io.ErrUnexpectedEOF }

func (s skippedLines) Error() string {
	if s.count == 1 {
		return s.path + ": skipped 1 damaged line"
	}
	return fmt.Sprintf("%s: skipped %d damaged lines", s.path, s.count)
}

// Search visits the events that contain a word, as far as a .jsonl or .msgpack file can be read.
// Looking for the word is much quicker than decoding.
func Search(path, word string, visit func(*event.Event)) {
	file, err := os.Open(path)
	if err != nil {
		return
	}
	defer file.Close()
	for record, err := range event.Records(file) {
		if err == nil && bytes.Contains(record.Bytes, []byte(word)) {
			if e, err := record.Decode(); err == nil {
				visit(e)
			}
		}
	}
}

// RunsOf lists the runs of some sources, for a Reader's Query. It is nil, which reads all, without any sources, for
// a file that is no database, and for one that cannot be read, since reading it says why.
func RunsOf(path string, sources ...string) []string {
	if len(sources) == 0 || !IsDatabase(path) {
		return nil
	}
	runs, err := eventdb.RunsIn(path, eventdb.Scope{Sources: sources})
	if err != nil {
		return nil
	}
	return runs
}
