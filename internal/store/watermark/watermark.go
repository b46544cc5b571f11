// Package watermark records how much of each run an output has.
package watermark

import (
	"maps"
	"slices"
	"strings"

	"github.com/vmihailenco/msgpack/v5"

	"roadstream/internal/support/pack"
)

// Marks has a watermark for each run. It is stored as a part of a sink's cursor.
type Marks struct {
	LastSeq map[string]uint64 // of each unfinished run
	Ended   runSet            // the runs whose end the output has
}

// New returns the marks of an empty output.
func New() Marks { return Marks{LastSeq: map[string]uint64{}} }

// Advance notes that the output has a run as far as a seq, and whether that is its end.
func (m *Marks) Advance(run string, seq uint64, ends bool) {
	last, known := m.LastSeq[run]
	if !known && len(m.LastSeq) >= pack.MaxItems {
		clear(m.LastSeq) // of runs that never ended
	}
	m.LastSeq[run] = max(last, seq)
	if ends {
		m.End(run)
	}
}

// End notes that the output has all of a run.
func (m *Marks) End(run string) {
	if m.Ended == nil {
		m.Ended = runSet{}
	}
	m.Ended[run] = true
	delete(m.LastSeq, run)
}

// Rewind puts every run back to its beginning.
func (m *Marks) Rewind() {
	for run := range m.LastSeq {
		m.LastSeq[run] = 0
	}
	clear(m.Ended)
}

// Forget drops a run's watermark.
func (m *Marks) Forget(run string) {
	delete(m.LastSeq, run)
	delete(m.Ended, run)
}

// Runs is a list of ids. It is stored as one string, since a stored list or map has a limit.
type Runs []string

// EncodeMsgpack puts spaces between the ids.
func (r Runs) EncodeMsgpack(e *msgpack.Encoder) error { return e.EncodeString(strings.Join(r, " ")) }

// DecodeMsgpack reads what EncodeMsgpack wrote.
func (r *Runs) DecodeMsgpack(d *msgpack.Decoder) error {
	ids, err := d.DecodeString()
	*r = strings.Fields(ids)
	return err
}

// runSet is stored as Runs.
type runSet map[string]bool

func (s runSet) EncodeMsgpack(e *msgpack.Encoder) error {
	return Runs(slices.Collect(maps.Keys(s))).EncodeMsgpack(e)
}

func (s *runSet) DecodeMsgpack(d *msgpack.Decoder) error {
	var runs Runs
	err := runs.DecodeMsgpack(d)
	*s = runSet{}
	for _, run := range runs {
		(*s)[run] = true
	}
	return err
}
