package filter

import (
	"log/slog"
	"slices"
	"strings"

	"roadstream/event"
	"roadstream/internal/logic/words"
	"roadstream/rules"
)

// Review warns of whatever could make a filter's answer look like an all-clear when it is not.
type Review struct {
	Filter event.Filter
	// Following is for a broker, which holds some events back and has no end at which to sum up.
	Following bool
	// Absent is for a reader that passes over some events. It has how many each run really lacks.
	Absent map[string]uint64

	runs   []*run // those that have not ended
	heard  map[string]bool
	warned map[[2]string]bool // of a source and a message
}

type run struct {
	source, id    string
	seq           uint64
	absent        uint64 // events
	lost, outages int

	flagged      bool // it has a violation
	rulesUnknown bool // version 1 made it, which did not list its watch rules
}

// Note must be given each event before the filter is applied. When Following, status events are enough.
func (r *Review) Note(e *event.Event) {
	if len(r.Filter.Sources) > 0 && !slices.Contains(r.Filter.Sources, e.Source) {
		return
	}
	current := r.runOf(e)
	if e.Seq > current.seq && !r.Following && r.Absent == nil {
		current.absent += e.Seq - current.seq - 1
		current.seq = e.Seq
	}
	r.CheckLabels(e.Source, e.Setup)
	current.flagged = current.flagged || e.Type == event.Violation
	current.rulesUnknown = current.rulesUnknown || e.Setup != nil && e.Setup.Watch == nil
	switch e.State {
	case event.Gap:
		if r.Following && current.lost == 0 {
			current.warn("this run has gaps, in which frames were not looked at", "first_frame", e.FirstFrame)
		}
		current.lost += e.Lost
	case event.Offline:
		if r.Following {
			current.warn("this source went offline, and nothing is seen until it is back", "frame", e.Frame)
		}
		current.outages++
	case event.Failed:
		current.warn("this run failed, so nothing is known after its last frame", "frame", e.Frame, "why", e.Detail)
	}
	if e.EndsRun() {
		r.sumUp(current)
		r.runs = slices.DeleteFunc(r.runs, func(other *run) bool { return other == current })
	}
}

func (r *Review) runOf(e *event.Event) *run {
	for _, known := range slices.Backward(r.runs) {
		if known.id == e.Run && known.source == e.Source {
			return known
		}
	}
	if r.heard == nil {
		r.heard = map[string]bool{}
	}
	begun := &run{source: e.Source, id: e.Run, absent: r.Absent[e.Run]}
	r.heard[e.Source], r.runs = true, append(r.runs, begun)
	if e.Setup == nil && !r.Following && len(r.labels()) > 0 {
		begun.warn("this run's first event is not here, so it is not known whether it scored the filter's labels")
	}
	return begun
}

func (r *Review) labels() []string {
	return slices.Concat(r.Filter.Agents, r.Filter.Actions, r.Filter.Locations)
}

func (r *Review) asksForIncidents() bool {
	return slices.Contains(r.Filter.Types, event.Violation) || slices.Contains(r.Filter.Types, event.Cleared)
}

// CheckSetup is all of Note that suits a sink, which keeps its own account of what is missing.
func (r *Review) CheckSetup(e *event.Event) {
	if len(r.Filter.Sources) == 0 || slices.Contains(r.Filter.Sources, e.Source) {
		r.CheckLabels(e.Source, e.Setup)
	}
}

// CheckLabels warns, once for a source, of the filter's labels that a setup does not score, and of watch rules that it lacks.
func (r *Review) CheckLabels(source string, setup *event.Setup) {
	if setup == nil {
		return
	}
	var unscored []string
	for _, name := range r.labels() {
		if label, _ := rules.Index(name); !slices.Contains(setup.Labels, name) {
			unscored = append(unscored, name+" ("+rules.Words(label)+")")
		}
	}
	if len(unscored) > 0 {
		r.warnOnce(source, "the run did not score "+words.List(unscored, "or")+", so finding none is no all-clear", "model", setup.Model)
	}
	if r.asksForIncidents() {
		r.checkRules(source, setup.Watch)
	}
}

func (r *Review) checkRules(source string, watched []event.WatchRule) {
	if watched != nil && len(watched) == 0 {
		r.warnOnce(source, "the run had no watch rules, so finding no incident is no all-clear; give run --safety or --watch")
	}
	var unscored, names []string
	for _, rule := range watched {
		for _, what := range rule.Unscored {
			if !slices.Contains(unscored, what) {
				unscored = append(unscored, what)
			}
		}
		if len(rule.Unscored) > 0 {
			names = append(names, rule.Name)
		}
	}
	if len(names) > 0 {
		r.warnOnce(source, "the run did not score "+words.List(unscored, "or")+", so finding no incident under these rules is no all-clear",
			"rules", strings.Join(names, "; "))
	}
}

func (r *Review) warnOnce(source, message string, details ...any) {
	key := [2]string{source, message}
	if r.warned[key] {
		return
	}
	if r.warned == nil {
		r.warned = map[[2]string]bool{}
	}
	r.warned[key] = true
	slog.Warn(message, append([]any{"source", source}, details...)...)
}

// Close warns of what can be known only after the last event.
func (r *Review) Close() {
	for _, open := range r.runs {
		r.sumUp(open)
		open.warn("this run has no end here: it is still going, or was paused or cut off")
	}
	if r.Following {
		return
	}
	for _, source := range r.Filter.Sources {
		if !r.heard[source] {
			slog.Warn("no event has this source", "source", source)
		}
	}
}

func (r *Review) sumUp(run *run) {
	if run.rulesUnknown && !run.flagged && !r.Following && r.asksForIncidents() {
		run.warn("this run does not say whether it had watch rules, so finding no incident is no all-clear")
	}
	if run.lost > 0 {
		run.warn("some frames of this run fell in gaps, and were not looked at", "frames", run.lost)
	}
	if run.outages > 0 && !r.Following {
		run.warn("this source was offline for a part of its run", "times", run.outages)
	}
	if run.absent > 0 {
		run.warn("some events of this run are not here", "events", run.absent)
	}
}

func (r *run) warn(message string, details ...any) {
	slog.Warn(message, append([]any{"source", r.source, "run", r.id}, details...)...)
}
