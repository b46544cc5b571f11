package filter

import (
	"log/slog"
	"slices"
	"strings"

	"roadstream/event"
	"roadstream/internal/logic/words"
	"roadstream/rules"
)

// Caveats warns of whatever could make a filter's answer look like an all-clear when it is not.
type Caveats struct {
	Filter event.Filter
	// Following is for a broker, which holds some events back and has no end at which to sum up.
	Following bool
	// Absent is for a reader that passes over some events. It has how many each run really lacks.
	Absent map[string]int
	// Located is for the same reader. It says whether a run had a fix, if the events that were read have none.
	Located func(run string) bool
	// Timed is for a reader that passes over the runs of other times.
	Timed bool
	// Rechecked says that the incidents are not the stored ones, and that whatever made them warns of their needs.
	Rechecked bool

	runs      []*run   // those that have not ended
	blind     bool     // one that has ended was
	unlocated []string // the sources whose rules needed GPS, and had none
	heard     map[string]bool
	warned    map[[2]string]bool // of a source and a message
}

type run struct {
	source, id    string
	seq           uint64
	absent        uint64 // events
	lost, outages int
	blind         event.Blindness

	needsGPS, located bool
	pruned            bool
	flagged           bool // it has an incident
	rulesUnknown      bool // version 1 made it, which did not list its watch rules
}

// Note must be given each event before the filter is applied. When Following, those of [Caveats.Needs] are enough.
func (c *Caveats) Note(e *event.Event) {
	if !c.wants(e.Source) {
		return
	}
	current := c.runOf(e)
	if e.Seq > current.seq && !c.Following && c.Absent == nil {
		current.absent += e.Seq - current.seq - 1
		current.seq = e.Seq
	}
	c.CheckSetup(e)
	current.flagged = current.flagged || e.Type.Raises()
	current.rulesUnknown = current.rulesUnknown || e.Setup != nil && e.Setup.Watch == nil
	current.needsGPS = current.needsGPS || e.Setup != nil && slices.ContainsFunc(e.Setup.Watch, needsGPS)
	current.pruned = current.pruned || e.Setup.IsPruned()
	current.located = current.located || e.Position != nil
	current.blind.Add(e)
	if c.Following && e.Type == event.Blind {
		current.warn("this camera cannot see the road", "first_frame", e.FirstFrame, "why", e.Detail)
	}
	switch e.State {
	case event.Gap:
		if c.Following && current.lost == 0 {
			current.warn("this run has gaps, in which frames were not looked at", "first_frame", e.FirstFrame)
		}
		current.lost += e.Lost
	case event.Offline:
		if c.Following {
			current.warn("this source went offline, and nothing is seen until it is back", "frame", e.Frame)
		}
		current.outages++
	case event.Failed:
		current.warn("this run failed, so nothing is known after its last frame", "frame", e.Frame, "why", e.Detail)
	}
	if e.EndsRun() {
		c.sumUp(current)
		c.runs = slices.DeleteFunc(c.runs, func(other *run) bool { return other == current })
	}
}

// gpsRule is the built-in rule that needs GPS. A setup has only the names of rules, so no other can be known to.
const gpsRule = "Hard braking"

func needsGPS(rule event.WatchRule) bool { return rule.Name == gpsRule && !rule.Blind }

func (c *Caveats) runOf(e *event.Event) *run {
	for _, known := range slices.Backward(c.runs) {
		if known.id == e.Run && known.source == e.Source {
			return known
		}
	}
	if c.heard == nil {
		c.heard = map[string]bool{}
	}
	begun := &run{source: e.Source, id: e.Run, absent: uint64(c.Absent[e.Run])}
	c.heard[e.Source], c.runs = true, append(c.runs, begun)
	if e.Setup == nil && !c.Following && len(c.labels()) > 0 {
		begun.warn("this run's first event is not here, so it is not known whether it scored the filter's labels")
	}
	return begun
}

func (c *Caveats) labels() []string {
	return slices.Concat(c.Filter.Agents, c.Filter.Actions, c.Filter.Locations)
}

func (c *Caveats) asksForIncidents() bool {
	return c.Filter.Severity != "" || slices.ContainsFunc(c.Filter.Types, event.Type.OfIncident)
}

func (c *Caveats) wants(source string) bool {
	return len(c.Filter.Sources) == 0 || slices.Contains(c.Filter.Sources, source)
}

// CaveatTypes lists the events that say what a run has missed.
func CaveatTypes() []event.Type { return []event.Type{event.Status, event.Blind, event.BlindCleared} }

// Needs returns the filter widened by the events that Note has to see.
func (c *Caveats) Needs() event.Filter {
	wider := c.Filter
	switch {
	case len(wider.Types) > 0:
		wider.Types = append(slices.Clone(wider.Types), CaveatTypes()...)
	case len(c.labels()) > 0 || wider.Severity != "":
		wider.Types = slices.Clone(types)
	}
	return wider
}

// NeedsSetups is false if CheckSetup would never warn.
func (c *Caveats) NeedsSetups() bool { return len(c.labels()) > 0 || c.asksForIncidents() }

// CheckSetup warns, once for a source, of the labels and watch rules that the filter needs and a run lacks.
// It is all of Note that suits a sink, which keeps its own account of what is missing.
func (c *Caveats) CheckSetup(e *event.Event) {
	source, setup := e.Source, e.Setup
	if setup == nil || !c.wants(source) {
		return
	}
	isFound := func(name string) bool {
		return slices.Contains(c.labels(), name) && slices.Contains(setup.Labels, name)
	}
	var unscored []string
	for _, name := range c.labels() {
		// Crossing is found as crossing from the left, or from the right.
		if label, _ := rules.Index(name); !slices.ContainsFunc(words.Named(rules.GroupOf(label), rules.Words(label)), isFound) {
			unscored = append(unscored, name+" ("+rules.Words(label)+")")
		}
	}
	if len(unscored) > 0 {
		c.warnOnce(source, "the run did not score "+words.List(unscored, "or")+", so finding none is no all-clear",
			"model", setup.Model)
	}
	if c.asksForIncidents() {
		c.checkRules(source, setup.Watch)
	}
}

func (c *Caveats) checkRules(source string, watched []event.WatchRule) {
	if watched != nil && len(watched) == 0 {
		c.warnOnce(source,
			"the run had no watch rules, so finding no incident is no all-clear; give run --safety or --watch")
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
		c.warnOnce(source, "the run did not score "+words.List(unscored, "or")+
			", so finding no incident under these rules is no all-clear", "rules", strings.Join(names, "; "))
	}
}

func (c *Caveats) warnOnce(source, message string, details ...any) {
	key := [2]string{source, message}
	if c.warned[key] {
		return
	}
	if c.warned == nil {
		c.warned = map[[2]string]bool{}
	}
	c.warned[key] = true
	slog.Warn(message, append([]any{"source", source}, details...)...)
}

// Blind reports whether any camera could not see for a part of its run.
func (c *Caveats) Blind() bool {
	return c.blind || slices.ContainsFunc(c.runs, func(r *run) bool { return r.blind.Any() })
}

// Close warns of what can be known only after the last event.
func (c *Caveats) Close() {
	for _, open := range c.runs {
		c.sumUp(open)
		open.warn("this run has no end here: it is still going, or was paused or cut off")
	}
	if c.Following {
		return
	}
	if len(c.unlocated) > 0 {
		slog.Warn("some runs had no GPS, so finding no incident under this rule is no all-clear",
			"rule", gpsRule, "runs", len(c.unlocated), "such_as", c.unlocated[0])
	}
	none := "no event has this source"
	if c.Timed {
		none = "no drive of that time has this source"
		if len(c.heard)+len(c.Filter.Sources) == 0 {
			slog.Warn("no drive is of that time, so this is no all-clear")
		}
	}
	for _, source := range c.Filter.Sources {
		if !c.heard[source] {
			slog.Warn(none, "source", source)
		}
	}
}

func (c *Caveats) sumUp(run *run) {
	if run.rulesUnknown && !run.flagged && !c.Following && c.asksForIncidents() {
		run.warn("this run does not say whether it had watch rules, so finding no incident is no all-clear")
	}
	if run.needsGPS && !run.located && !c.Following && !c.Rechecked && c.asksForIncidents() &&
		(c.Located == nil || !c.Located(run.id)) {
		c.unlocated = append(c.unlocated, run.source)
	}
	if run.lost > 0 {
		run.warn("some frames of this run fell in gaps, and were not looked at", "frames", run.lost)
	}
	if run.blind.Any() {
		c.blind = true
		run.warn("the camera could not see the road for " + words.Duration(run.blind.Seconds()) + ", so this is no all-clear")
	}
	if run.outages > 0 && !c.Following {
		run.warn("this source was offline for a part of its run", "times", run.outages)
	}
	if run.pruned && (len(c.Filter.Types) == 0 || slices.Contains(c.Filter.Types, event.Frame)) {
		run.warn("this run is pruned: away from its incidents, it has at most one frame a second")
	}
	if run.absent > 0 && !run.pruned {
		run.warn("some events of this run are not here", "events", run.absent)
	}
}

func (r *run) warn(message string, details ...any) {
	slog.Warn(message, append([]any{"source", r.source, "run", r.id}, details...)...)
}
