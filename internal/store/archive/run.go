package archive

import (
	"cmp"
	"fmt"
	"slices"

	"roadstream/event"
	"roadstream/internal/clip/wire"
)

// run is one file's copy of a run.
type run struct {
	id, source string
	in         *store
	setup      *event.Setup
	last       *event.Event
	lost       int  // frames, in gaps
	retry      bool // a status blames something other than the footage
}

func (r *run) note(e *event.Event) {
	r.setup, r.last, r.lost = cmp.Or(r.setup, e.Setup), e, r.lost+e.Lost
	if cause := wire.CauseOf(e.State, e.Cause, e.Detail); cause != "" && e.Type == event.Status {
		r.retry = r.retry || cause != event.Damage && cause != event.Unrecorded
	}
}

// isSettled reports whether making the run again would add nothing.
func (r *run) isSettled() bool { return r.setup.Live || r.last.EndsRun() && !r.retry }

func (r *run) isFullerThan(other *run) bool {
	switch {
	case r.last.Frame != other.last.Frame:
		return r.last.Frame > other.last.Frame
	case r.last.EndsRun() != other.last.EndsRun():
		return r.last.EndsRun()
	}
	return r.last.Seq > other.last.Seq
}

func (r *run) isSameAs(other *run) bool {
	return r.last.Seq == other.last.Seq && r.last.Frame == other.last.Frame && r.last.State == other.last.State
}

// begun returns the files that the run has at least begun. A camera's run has none, nor has one from version 1.
func (r *run) begun() []event.File {
	files := filesOf(r.setup)
	if r.last.State == event.Finished {
		return files
	}
	if next := slices.IndexFunc(files, func(f event.File) bool { return f.FirstFrame > r.last.Frame }); next >= 0 {
		return files[:max(next, 1)]
	}
	return files
}

func (r *run) replay(after uint64, write func(*event.Event) error) error {
	for e, err := range r.in.ReadRun(r.source, r.id) {
		if err != nil {
			return fmt.Errorf("reading %s: %w", r.in, err)
		}
		if e.Seq <= after {
			continue
		}
		if err := write(e); err != nil {
			return err
		}
	}
	return nil
}
