package recheck

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"slices"

	"roadstream/event"
	"roadstream/internal/store/eventdb"
	"roadstream/internal/support/output"
	"roadstream/internal/watch"
)

// Store puts the incidents of some rules in the place of those that a database's runs have, one run at a time.
// It leaves alone, with a warning, a run for which that would lose something.
func Store(ctx context.Context, path string, scope eventdb.Scope, rules watch.File) (err error) {
	runs, err := eventdb.RunsIn(path, scope) // first, as opening it to write would make a database
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	var claims output.Claims
	defer claims.Release()
	if err := claims.Add(path); err != nil {
		return err
	}
	db, err := eventdb.Open(path)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	stored := 0
	for _, id := range runs {
		replaced, err := storeRun(db, id, rules, eventsOf(ctx, path, id))
		if err != nil {
			return fmt.Errorf("%s: %d drives have their new incidents, and the others are as they were: %w", path, stored, err)
		}
		if replaced {
			stored++
		}
	}
	slog.Info("stored the new incidents", "drives", stored, "left_alone", len(runs)-stored)
	return nil
}

func eventsOf(ctx context.Context, path, run string) iter.Seq2[*event.Event, error] {
	return func(yield func(*event.Event, error) bool) {
		for e, err := range eventdb.Select(path, eventdb.Query{Run: run}) {
			if err == nil {
				err = context.Cause(ctx)
			}
			if !yield(e, err) || err != nil {
				return
			}
		}
	}
}

// storeRun reads the events twice, since the first of them must say what the rules lack in all the others.
func storeRun(db *eventdb.DB, id string, rules watch.File, events iter.Seq2[*event.Event, error]) (bool, error) {
	trial := Checker{Rules: rules}
	var last *event.Event
	for e, err := range trial.Check(events) {
		if err != nil {
			return false, err
		}
		last = e
	}
	if last == nil {
		slog.Warn("a drive keeps its old incidents, because it has no other events", "run", id)
		return false, nil
	}
	tried := trial.runOf(last)
	listed := tried.watcher.Listed(tried.scored())
	pruned, unread := db.IsPruned(id)
	owed, err := db.IsOwed(id)
	var why string
	switch {
	case unread != nil || err != nil:
		return false, errors.Join(unread, err)
	case pruned:
		why = "it is pruned"
	case !last.EndsRun():
		why = "it is unfinished"
	case owed:
		why = "a webhook or a broker is still owed some of its events"
	case tried.absent > 0 || tried.setup == nil:
		why = "some of its events are not here"
	case !slices.ContainsFunc(listed, func(rule event.WatchRule) bool { return !rule.Blind }):
		why = "none of these rules can flag anything in it"
	case slices.ContainsFunc(listed, func(rule event.WatchRule) bool { return rule.Blind && tried.raised[rule.Name] }):
		why = "it lacks what one of their rules now needs; to check it, import it again with --redo"
	default:
		tried.warnWithoutGPS()
		final := Checker{Rules: rules}
		final.runOf(last).listed = listed
		return true, db.Replace(id, final.Check(events))
	}
	slog.Warn("a drive keeps its old incidents, because "+why, "source", last.Source, "run", id)
	return false, nil
}
