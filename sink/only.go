package sink

import (
	"context"
	"fmt"
	"log/slog"
	"slices"

	"roadstream/event"
	"roadstream/internal/support/usage"
)

// restrict gives a server or a pipe a cursor for each filter. A file has one writer, and so one name.
func (t *Target) restrict(only event.Filter) error {
	t.Only = only
	if t.Filtered() && t.Clips != nil {
		return usage.Errorf("--only picks events, and %s gets raw boxes", t)
	}
	if t.Name != "" && !t.IsFile() {
		t.Name += t.FilterName()
	}
	return nil
}

// Filtered reports whether the target gets only some events.
func (t Target) Filtered() bool { return t.FilterName() != "" }

// FilterName is the same for filters that differ only in their order, and empty without one. It must
// not change, since stored cursors are found by it.
func (t Target) FilterName() (name string) {
	var types []string
	for _, kind := range t.Only.Types {
		types = append(types, string(kind))
	}
	if slices.Equal(slices.Sorted(slices.Values(t.Only.Types)), slices.Sorted(slices.Values(event.IncidentTypes()))) {
		types = []string{"violation", "cleared"} // as --only incidents was named before there were alerts
	}
	for i, values := range [][]string{t.Only.Sources, types, t.Only.Agents, t.Only.Actions, t.Only.Locations} {
		if len(values) > 0 {
			name += fmt.Sprintf(" %s=%q", []string{"source", "type", "agent", "action", "location"}[i], slices.Compact(slices.Sorted(slices.Values(values))))
		}
	}
	if t.Only.Severity != "" {
		name += " severity=" + string(t.Only.Severity)
	}
	return name
}

// Filter returns what the target is to get of an event, or nil. A file keeps its sources' status
// events whatever the filter, since they say what was looked at, and how it ended.
func (t Target) Filter(e *event.Event) *event.Event {
	only := t.Only
	if (e.Type == event.Status || e.Setup != nil) && t.IsFile() {
		only = event.Filter{Sources: only.Sources}
	}
	return only.Apply(e)
}

// WriteEvent gives the target what its filter leaves of an event.
func (t Target) WriteEvent(ctx context.Context, e *event.Event) error {
	if e = t.Filter(e); e == nil {
		return nil
	}
	return t.Events.WriteEvent(ctx, e)
}

// checkSources finds a mistyped name. A file that got no event would not even be replaced.
func (t Target) checkSources(sources []string) error {
	unknown := slices.DeleteFunc(slices.Clone(t.Only.Sources), func(name string) bool { return slices.Contains(sources, name) })
	if len(sources) == 0 || len(unknown) == 0 {
		return nil
	}
	if t.options.Replace && len(unknown) == len(t.Only.Sources) {
		return usage.Errorf("--only source=%s would leave nothing for %s: the sources are %q", unknown[0], t, sources)
	}
	for _, name := range unknown {
		slog.Warn("--only names a source that this run does not have", "source", name, "output", t.String())
	}
	return nil
}
