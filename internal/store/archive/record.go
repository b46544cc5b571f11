package archive

import (
	"cmp"
	"slices"
	"strings"

	"roadstream/event"
	"roadstream/internal/store/watermark"
)

// holdings says which footage is held, and by which runs.
type holdings struct {
	runs    map[footage][]string
	copies  map[footage]bool  // of held footage, which they may outlast on a card
	aliases map[string]string // the files' IDs, by themselves and by their content alone
}

// holdingsOf lists the footage that some runs keep.
func (a *Archive) holdingsOf(runs []*run) holdings {
	h := holdings{map[footage][]string{}, map[footage]bool{}, map[string]string{}}
	for _, r := range a.runs {
		for _, file := range filesOf(r.setup) {
			content := contentOf(file.ID)
			h.aliases[file.ID], h.aliases[content] = file.ID, cmp.Or(h.aliases[content], file.ID)
		}
	}
	for _, r := range runs {
		for _, file := range a.kept(r) {
			h.runs[footageOf(file)] = append(h.runs[footageOf(file)], r.id)
			for _, id := range file.Copies {
				h.copies[footage{id, file.Track}] = true
			}
		}
	}
	return h
}

func (h holdings) has(f footage) bool { return h.runs[f] != nil || h.copies[f] }

// isIn reports whether a store has a run that holds a file.
func (h holdings) isIn(s *store, file event.File) bool {
	return slices.ContainsFunc(h.runs[footageOf(file)], func(run string) bool { return s.runs[run] != nil })
}

// contentOf leaves out what a file's name adds to its ID.
func contentOf(id string) string {
	content, _, _ := strings.Cut(id, "-")
	return content
}

// Holds reports whether some footage is to be passed over, and notes that it was given.
func (a *Archive) Holds(id string, track int) bool {
	// A file that has gained or lost the time in its name is still the same.
	if known, is := a.held.aliases[id]; is {
		id = known
	} else if a.held.aliases[contentOf(id)] == contentOf(id) {
		id = contentOf(id)
	}
	a.Inputs.Holds(id, track)
	return a.held.has(footage{id, track})
}

// Outbox is what one output is owed: each of some runs, from its watermark on. For a file that the archive
// [Archive.Knows], it is made afresh from the file. Any other output's is stored with its cursor.
type Outbox struct {
	Owed watermark.Runs `msgpack:",omitempty"` // in order
	watermark.Marks
}

// Owe adds an import's runs to a target's outbox, but for what the target has of them.
func (a *Archive) Owe(outbox *Outbox, target string, runs []string) {
	s := a.storeNamed(target)
	for _, id := range runs {
		if !slices.Contains(outbox.Owed, id) {
			outbox.Owed = append(outbox.Owed, id)
		}
		if s != nil && s.runs[id] != nil {
			outbox.Advance(id, s.runs[id].last.Seq, s.runs[id].last.EndsRun())
		}
	}
}

// Drain empties an outbox from the files, but for the runs that the import is still to make. Nothing is sent of a
// run that has been taken out.
func (a *Archive) Drain(outbox *Outbox, current []string, send func(*event.Event) error) error {
	for _, id := range slices.Clone(outbox.Owed) {
		if slices.Contains(current, id) {
			continue
		}
		if r := a.find(id); r != nil && !outbox.Ended[id] {
			err := r.replay(outbox.LastSeq[id], func(e *event.Event) error {
				err := send(e)
				if err == nil {
					outbox.Advance(id, e.Seq, false)
				}
				return err
			})
			if err != nil {
				return err
			}
		}
		outbox.Forget(id)
		outbox.Owed = slices.DeleteFunc(outbox.Owed, func(owed string) bool { return owed == id })
	}
	return nil
}
