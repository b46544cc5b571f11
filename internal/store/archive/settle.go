package archive

import (
	"cmp"
	"context"
	"log/slog"
	"slices"

	"roadstream/event"
	"roadstream/internal/store/salvage"
)

// Settle deals with every run but those that the import resumes. A crash at any point leaves something
// that the next Settle can finish.
func (a *Archive) Settle(ctx context.Context, resumed []string) error {
	changed := false
	for _, r := range a.runs {
		if slices.Contains(resumed, r.id) {
			continue
		}
		did, err := a.settle(ctx, r)
		if err != nil {
			return err
		}
		changed = changed || did
	}
	if !changed {
		return nil
	}
	return a.survey()
}

func (a *Archive) settle(ctx context.Context, r *run) (changed bool, err error) {
	begun, kept := r.begun(), a.kept(r)
	switch {
	case r.setup.Live:
		return false, nil
	case len(kept) == 0 && len(begun) > 0:
		slog.Info("an earlier import of this footage is not whole; making it again", "source", r.source)
		return true, a.remove(r.id)
	case len(kept) < len(begun):
		changed, err = true, r.endBefore(ctx, begun[len(kept)].FirstFrame)
	case !r.last.EndsRun():
		changed, err = true, r.endBefore(ctx, r.last.Frame+1)
	}
	if err != nil {
		return changed, err
	}
	ended := changed
	for _, s := range a.stores {
		part := s.runs[r.id]
		differs := part != nil && (ended || s.takesAll() && !part.isSameAs(r))
		if s == r.in || !differs && !a.lacks(s, r) {
			continue
		}
		if err := s.copy(ctx, r); err != nil {
			return true, err
		}
		changed = changed || s.takesAll()
	}
	return changed, nil
}

// endBefore keeps a run up to a frame, and ends it there as failed, with all its tubes.
func (r *run) endBefore(ctx context.Context, frame int) error {
	var open salvage.Run
	beyond := false
	err := r.replay(0, func(e *event.Event) error {
		beyond = beyond || e.Frame >= frame || e.EndsRun()
		if !beyond {
			open.Add(e)
		}
		return nil
	})
	if err != nil {
		return err
	}
	last := open.Last
	if beyond {
		if err := r.in.Cut(r.source, r.id, last.Seq+1); err != nil {
			return err
		}
	}
	slog.Warn("an earlier import was left unfinished, and not all of its footage is given now; it ends as failed, and the rest is imported when it is given",
		"source", r.source, "after_frame", last.Frame)
	failed := event.Event{
		Type: event.Status, State: event.Failed, Cause: event.Abandoned,
		Detail: "its import was left unfinished, and the next one was not given all of its footage",
		Frame:  last.Frame, Offset: last.Offset, Time: last.Time, Position: last.Position, BlindSeconds: open.Blind.Seconds(),
	}
	for i, e := range append(open.Ends(), failed) {
		e.V, e.Source, e.Run, e.Seq = event.Version, r.source, r.id, last.Seq+uint64(i)+1
		if err := r.in.WriteEvent(ctx, &e); err != nil {
			return err
		}
	}
	_, err = r.in.Commit()
	return err
}

// copy gives a store a run that another has, in place of any part of it.
func (s *store) copy(ctx context.Context, r *run) error {
	if s.runs[r.id] != nil {
		if err := s.Cut(r.source, r.id, 1); err != nil {
			return err
		}
	}
	if s.takesAll() { // a filtered file is offered again each run of which it took nothing
		slog.Info("copying what another output holds", "source", r.source, "from", r.in.String(), "to", s.String())
	}
	if err := r.replay(0, func(e *event.Event) error { return cmp.Or(ctx.Err(), s.WriteEvent(ctx, e)) }); err != nil {
		return err
	}
	s.runs[r.id] = r
	_, err := s.Commit()
	return err
}

// Remove takes runs of this import out of every file, so that they can be made again.
func (a *Archive) Remove(runs []string) error {
	if err := a.survey(); err != nil {
		return err
	}
	for _, id := range runs {
		if err := a.remove(id); err != nil {
			return err
		}
	}
	return a.survey()
}

// remove begins with the filtered files, since a run that only they have is never looked at again.
func (a *Archive) remove(id string) error {
	for _, takesAll := range []bool{false, true} {
		for _, s := range a.stores {
			if r := s.runs[id]; r != nil && s.takesAll() == takesAll {
				if err := s.Cut(r.source, id, 1); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
