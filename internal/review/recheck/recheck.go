// Package recheck checks stored runs against other watch rules. Watch rules go only by the events that a run
// publishes, and change none of them, so this gives the events that a new run would.
package recheck

import (
	"iter"
	"log/slog"

	"roadstream/event"
	"roadstream/internal/watch"
)

// A Checker applies rules to the runs of one file.
type Checker struct {
	Rules watch.File

	runs  map[runID]*run
	order []*run
}

type runID struct{ source, id string }

// Check yields events with the incidents of the rules in the place of their own. It passes over repeats.
func (c *Checker) Check(events iter.Seq2[*event.Event, error]) iter.Seq2[*event.Event, error] {
	return func(yield func(*event.Event, error) bool) {
		for e, err := range events {
			if err != nil {
				yield(nil, err)
				return
			}
			checked := c.runOf(e).check(e)
			for i := range checked {
				if !yield(&checked[i], nil) {
					return
				}
			}
		}
	}
}

func (c *Checker) runOf(e *event.Event) *run {
	id := runID{e.Source, e.Run}
	if c.runs[id] == nil {
		if c.runs == nil {
			c.runs = map[runID]*run{}
		}
		watcher, _ := watch.NewWatcher(c.Rules.Rules, e.Source, nil) // only a saved state can be wrong
		c.runs[id] = &run{runID: id, watcher: watcher, listed: watcher.Rules()}
		c.order = append(c.order, c.runs[id])
	}
	return c.runs[id]
}

// Warn says what the rules need, and the runs so far lack.
func (c *Checker) Warn() {
	var sources []string
	for _, r := range c.order {
		sources = append(sources, r.source)
		r.watcher.Check(r.source, r.scored())
		r.warnWithoutGPS()
		if r.absent > 0 {
			slog.Warn("the rules could not see all of this run, as it was filtered, pruned or damaged, so this is no all-clear",
				"source", r.source, "run", r.id)
		}
	}
	if len(sources) > 0 {
		c.Rules.WarnUnlessFor(sources)
	}
}

// run is the work on one run.
type run struct {
	runID
	evidence
	watcher *watch.Watcher
	listed  []event.WatchRule // for its setup
	raised  map[string]bool   // the rules of its stored incidents

	read, written uint64 // the last seqs
	absent        uint64 // events
}

// check returns what takes the place of the run's next event. Their seqs lack as many as the stored ones do.
func (r *run) check(e *event.Event) []event.Event {
	if e.Seq <= r.read {
		return nil
	}
	lacking := e.Seq - r.read - 1
	r.read, r.written, r.absent = e.Seq, r.written+lacking, r.absent+lacking
	r.note(e)
	if e.Setup != nil {
		r.watcher.Picture = e.Setup.Picture
	}
	if e.Type.OfIncident() {
		if r.raised == nil {
			r.raised = map[string]bool{}
		}
		r.raised[e.Rule] = true
		return nil
	}
	checked := r.watcher.Watch([]event.Event{*e})
	for i := range checked {
		r.written++
		made := &checked[i]
		made.V, made.Source, made.Run, made.Seq, made.Setup = e.V, e.Source, e.Run, r.written, nil
		if made.Seq == 1 && r.setup != nil {
			made.Setup = new(*r.setup)
			made.Setup.Watch = r.listed
		}
	}
	return checked
}

func (r *run) warnWithoutGPS() {
	if scored := r.scored(); len(scored.Ego) > 0 && r.measured && !r.located {
		r.watcher.WarnWithoutGPS(r.source)
	}
}
