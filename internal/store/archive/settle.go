package archive

import (
	"cmp"
	"context"
	"log/slog"
	"slices"

	"roadstream/event"
	"roadstream/internal/store/salvage"
)

// Settle deals with every run but those that the import is to make or resume. A crash at any point leaves
// something that the next Settle can finish.
func (a *Archive) Settle(ctx context.Context, current []string) error {
	for _, step := range []func(context.Context, *run) (bool, error){a.end, a.share, a.takeOutSurplus} {
		changed := false
		for _, r := range a.runs {
			if r.setup.Live || !r.ended() && slices.Contains(current, r.id) {
				continue
			}
			did, err := step(ctx, r)
			if err != nil {
				return err
			}
			changed = changed || did
		}
		if changed {
			if err := a.survey(); err != nil {
				return err
			}
		}
	}
	a.forgetPaid(current)
	return a.SaveOutbox()
}

// Finish is Settle for when the import has made its runs, or as much of them as it could.
func (a *Archive) Finish(ctx context.Context, current []string) error {
	replaces := slices.ContainsFunc(a.runs, func(r *run) bool { return slices.ContainsFunc(r.parts, a.isRetaken) })
	if !replaces && !a.hasNamesakes() && !a.outbox.owesAnything() { // as on most days
		return nil
	}
	if err := a.survey(); err != nil {
		return err
	}
	return a.Settle(ctx, current)
}

// end closes an unfinished run as failed, with all its tubes.
func (a *Archive) end(ctx context.Context, r *run) (changed bool, err error) {
	if r.ended() {
		return false, nil
	}
	var open salvage.Run
	for e, err := range r.events() {
		if err != nil {
			return false, err
		}
		open.Add(e)
	}
	last := open.Last
	if len(r.parts) > 0 && !slices.ContainsFunc(r.parts, func(p *part) bool { return !a.isGiven(p) }) {
		slog.Info("an earlier import of this footage is not whole; making it again", "source", r.source)
	} else {
		slog.Warn("an earlier import was left unfinished, and not all of its footage is given now; it ends as failed, "+
			"and the rest is imported when it is given", "source", r.source, "after_frame", last.Frame)
	}
	failed := event.Event{
		Type: event.Status, State: event.Failed, Cause: event.Abandoned,
		Detail: "its import was left unfinished, and the next one could not resume it",
		Frame:  last.Frame, Offset: last.Offset, Time: last.Time, Position: last.Position, BlindSeconds: open.Blind.Seconds(),
	}
	for i, e := range append(open.Ends(), failed) {
		e.V, e.Source, e.Run, e.Seq = event.Version, r.source, r.id, last.Seq+uint64(i)+1
		if err := r.in.WriteEvent(ctx, &e); err != nil {
			return true, err
		}
	}
	_, err = r.in.Commit()
	return true, err
}

// share gives a run to each store that should have it, and lacks some of it.
func (a *Archive) share(ctx context.Context, r *run) (changed bool, err error) {
	for _, s := range a.stores {
		switch own := s.runs[r.id]; {
		case own != nil && !own.isSameAs(r):
			changed, err = true, s.replace(ctx, r, r.events())
		case own == nil && a.wants(s, r):
			err = s.copy(ctx, r)
			changed = changed || s.takesAll() || len(a.rivalsOf(r)) > 0
		}
		if err != nil {
			return changed, err
		}
	}
	return changed, nil
}

// wants reports whether a store is owed a run, or was given its footage, or may lose another run of that to it.
func (a *Archive) wants(s *store, r *run) bool {
	_, owed := a.outbox[s.String()][r.id]
	return owed || slices.ContainsFunc(r.parts, a.isGiven) ||
		slices.ContainsFunc(a.rivalsOf(r), func(rival *run) bool { return s.runs[rival.id] != nil })
}

// rivalsOf returns the other runs that have some of a run's footage.
func (a *Archive) rivalsOf(r *run) (rivals []*run) {
	for _, p := range r.parts {
		for _, other := range a.record.parts[p.key] {
			if other.run != r && !slices.Contains(rivals, other.run) {
				rivals = append(rivals, other.run)
			}
		}
	}
	return rivals
}

func (s *store) copy(ctx context.Context, r *run) error {
	if s.takesAll() { // a filtered file is offered again each run of which it took nothing
		slog.Info("copying what another output holds", "source", r.source, "from", r.in.String(), "to", s.String())
	}
	for e, err := range r.events() {
		if err == nil {
			err = cmp.Or(ctx.Err(), s.WriteEvent(ctx, e))
		}
		if err != nil {
			return err
		}
	}
	_, err := s.Commit()
	return err
}

func (s *store) replace(ctx context.Context, r *run, with Events) error {
	return s.Replace(r.source, r.id, func(yield func(*event.Event, error) bool) {
		for e, err := range with {
			if err = cmp.Or(err, ctx.Err()); err != nil {
				yield(nil, err)
				return
			}
			if e = s.Filter(e); e != nil && !yield(e, nil) {
				return
			}
		}
	})
}

// takeOutSurplus removes from a run the files that another has seen as well, or better.
func (a *Archive) takeOutSurplus(ctx context.Context, r *run) (changed bool, err error) {
	var surplus []*part
	var heirs []string
	keeps := false
	for _, p := range r.parts {
		switch best := a.record.best(p.key); {
		case !p.reached:
		case best.run == r:
			keeps = true
		default:
			surplus, heirs = append(surplus, p), append(heirs, best.run.id)
			if err := a.noteTried(ctx, best, p.digest); err != nil {
				return false, err
			}
		}
	}
	switch {
	case len(surplus) == 0:
		return false, nil
	case !keeps:
		slog.Info("taking out a run whose footage another has, as whole or more so", "source", r.source, "run", r.id)
		return true, a.remove(ctx, r, heirs...)
	case a.isOwedAway(r.id): // its events would get the numbers of others that have been sent
		return false, nil
	}
	slog.Info("taking out of a run the files that another has", "source", r.source, "run", r.id, "files", len(surplus))
	return true, a.replaceAll(ctx, r, r.without(surplus))
}

// noteTried keeps a copy that is no better than a flawed part from being imported again every day.
func (a *Archive) noteTried(ctx context.Context, best *part, digest string) error {
	if best.isWhole() || digest == "" || digest == best.digest || slices.Contains(best.file.Tried, digest) {
		return nil
	}
	best.file.Tried = append(best.file.Tried, digest)
	return a.replaceAll(ctx, best.run, best.run.noting(best.file))
}

// Remove takes runs of this import out of every file, given the runs that will be made in their places.
func (a *Archive) Remove(ctx context.Context, runs, heirs []string) error {
	if err := a.survey(); err != nil {
		return err
	}
	for i, id := range runs {
		if err := a.remove(ctx, cmp.Or(a.byID[id], &run{id: id}), heirs[i]); err != nil {
			return err
		}
	}
	return a.survey()
}

func (a *Archive) remove(ctx context.Context, r *run, heirs ...string) error {
	a.bequeath(r.id, heirs)
	if err := a.SaveOutbox(); err != nil {
		return err
	}
	return a.replaceAll(ctx, r, func(func(*event.Event, error) bool) {})
}

// replaceAll ends with the store that the run is read from. A run that only filtered files have is never looked at again.
func (a *Archive) replaceAll(ctx context.Context, r *run, with Events) error {
	others := slices.DeleteFunc(slices.Clone(a.stores), func(s *store) bool { return s == r.in })
	for _, s := range append(others, r.in) {
		if s != nil && s.runs[r.id] != nil {
			if err := s.replace(ctx, s.runs[r.id], with); err != nil {
				return err
			}
		}
	}
	return nil
}
