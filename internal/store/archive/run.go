package archive

import (
	"cmp"
	"fmt"
	"slices"

	"roadstream/event"
)

// run is one file's copy of a run.
type run struct {
	id, source string
	in         *store
	setup      *event.Setup
	last       *event.Event
	lost       int  // frames, in gaps
	short      bool // a status says that another try may give more
}

func (r *run) note(e *event.Event, short bool) {
	r.setup, r.last, r.short = cmp.Or(r.setup, e.Setup), e, r.short || short
	r.lost += e.Lost
}

// isSettled reports whether making the run again would add nothing.
func (r *run) isSettled() bool { return r.setup.Live || r.last.EndsRun() && !r.short }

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

// reached returns the files that the run has at least begun. A camera's run has none, nor has one from version 1.
func (r *run) reached() []event.File {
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
			return fmt.Errorf("reading %s: %w", r.in.target, err)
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
