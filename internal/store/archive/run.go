package archive

import (
	"cmp"
	"fmt"
	"math"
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
	gaps       []*event.Event
	parts      []*part // set by the record
}

func (r *run) note(e *event.Event) {
	r.setup, r.last = cmp.Or(r.setup, e.Setup), e
	if e.State == event.Gap {
		r.gaps = append(r.gaps, e)
	}
}

func (r *run) ended() bool { return r.last.EndsRun() }

func causeOf(e *event.Event) event.Cause { return wire.CauseOf(e.State, e.Cause, e.Detail) }

// wasCutShort reports whether the run stopped for a reason that is not in its footage.
func (r *run) wasCutShort() bool {
	return !r.ended() || r.last.State == event.Failed && causeOf(r.last) != event.Damage
}

// lackedRoadModel goes by the labels, which every release has stored. Only a forward camera's agents move away.
func (r *run) lackedRoadModel() bool {
	labels := r.setup.Labels
	return r.setup.FPS > 0 && slices.Contains(labels, "MovAway") && !slices.Contains(labels, "VehLane")
}

func (r *run) isFullerThan(other *run) bool {
	switch {
	case r.last.Frame != other.last.Frame:
		return r.last.Frame > other.last.Frame
	case r.ended() != other.ended():
		return r.ended()
	}
	return r.last.Seq > other.last.Seq
}

// isSameAs compares with a copy that has ended. Their seqs may differ, if one has been checked against other rules.
func (r *run) isSameAs(ended *run) bool {
	return r.last.Frame == ended.last.Frame && r.last.State == ended.last.State &&
		r.setup != nil && len(r.setup.Files) == len(ended.setup.Files)
}

func (r *run) events() Events {
	return func(yield func(*event.Event, error) bool) {
		for e, err := range r.in.ReadRun(r.source, r.id) {
			if err != nil {
				err = fmt.Errorf("reading %s: %w", r.in, err)
			}
			if !yield(e, err) {
				return
			}
		}
	}
}

// part is what a run has of one file.
type part struct {
	run         *run
	file        event.File
	key         key
	first, last int    // the run's frames that are this file's, with any hole after it
	reached     bool   // the run came as far as this file
	seen        int    // how many of the file's frames were looked at, or lay between those that were
	faulted     bool   // some were lost, and the footage is not known to be at fault
	digest      string // of the file's bytes, if they are at fault
}

func (p *part) isWhole() bool { return p.reached && !p.faulted && p.digest == "" }

// judge returns a part for each of a run's files. A camera's run has none, nor has one from version 1.
func (r *run) judge() (parts []*part) {
	files := filesOf(r.setup)
	for i, file := range files {
		p := &part{run: r, file: file, first: file.FirstFrame, last: math.MaxInt}
		if i+1 < len(files) {
			p.last = files[i+1].FirstFrame - 1
		}
		p.seen = min(p.last, r.last.Frame) - p.first + 1
		for _, gap := range r.gaps {
			if lost := min(gap.Frame, p.last) - max(gap.FirstFrame, p.first) + 1; lost > 0 {
				p.seen -= lost
				p.noteStatus(gap)
			}
		}
		p.seen = max(p.seen, 0)
		whole := r.last.State == event.Finished && r.last.Detail == ""
		p.reached = whole || i == 0 || p.first <= r.last.Frame || r.last.Flawed[file.ID] != ""
		p.digest = cmp.Or(p.digest, r.last.Flawed[file.ID])
		if !whole && p.reached && (r.last.Frame <= p.last || r.last.Cause == event.UpsideDown) {
			p.noteStatus(r.last)
		}
		if length := int(math.Round(file.Duration * r.setup.FPS)); p.isWhole() && length > 0 {
			p.seen = length // whatever the rate of sampling
		}
		p.seen += int(math.Round(file.Skip * r.setup.FPS)) // which the file before has
		parts = append(parts, p)
	}
	return parts
}

// noteStatus takes a gap in the part, or the run's end there. Earlier releases did not say which bytes were at fault,
// and took an error of the disk for damage, so their word is not taken.
func (p *part) noteStatus(e *event.Event) {
	cause := causeOf(e)
	ofFootage := e.Type == event.Status && slices.Contains([]event.Cause{event.Damage, event.Unrecorded, ""}, cause)
	switch {
	case ofFootage && len(e.Flawed) > 0:
		p.digest = cmp.Or(p.digest, e.Flawed[p.file.ID])
	case cause == event.Damage && p.file.Path == "":
		p.digest = p.file.ID // which covers all of such an input
	case cause != event.Unrecorded:
		p.faulted = true
	}
}

// beats reports whether p should be kept in place of a later part of the same footage.
func (p *part) beats(later *part) bool {
	if slack := int(p.run.setup.FPS / 4); max(p.seen-later.seen, later.seen-p.seen) > slack {
		return p.seen > later.seen
	}
	return p.rank() > later.rank()
}

// rank orders parts that have seen as much. Taking a part of a run that was cut short would split a drive.
func (p *part) rank() (rank int) {
	for _, good := range []bool{!p.faulted, p.digest == "", !p.run.lackedRoadModel(), !p.run.wasCutShort()} {
		if rank *= 2; good {
			rank++
		}
	}
	return rank
}
