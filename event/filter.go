package event

import "slices"

// Filter picks events. A field that is empty allows anything, and any one of a field's values will do.
//
// Agents, Actions and Locations must all hold of one object. With any of them, a Frame event keeps
// only such objects and is dropped if it has none, and a Status event passes only if Types names it.
// An Alert has no object, and so never passes.
type Filter struct {
	Sources []string
	Types   []Type

	Agents, Actions, Locations []string // ROAD's names, such as "Ped", "Xing" and "VehLane"

	// Severity is the least that is wanted. With it, an event that is not an incident's passes only if Types names it.
	Severity Severity `json:",omitempty"`
}

// Apply returns what the filter leaves of e, or nil. It does not change e.
func (f Filter) Apply(e *Event) *Event {
	switch {
	case !allows(f.Sources, e.Source) || !allows(f.Types, e.Type):
		return nil
	case f.Severity != "" && !e.Type.OfIncident() && len(f.Types) == 0:
		return nil
	case e.Type.OfIncident() && !e.Severity.AtLeast(f.Severity):
		return nil
	case !f.hasLabels():
		return e
	case e.Object != nil:
		if !f.rejects(*e.Object) {
			return e
		}
	case e.Type == Frame:
		trimmed := *e
		trimmed.Objects = slices.DeleteFunc(slices.Clone(e.Objects), f.rejects)
		if len(trimmed.Objects) > 0 {
			return &trimmed
		}
	case len(f.Types) > 0 && !e.Type.OfIncident():
		return e
	}
	return nil
}

func (f Filter) hasLabels() bool { return len(f.Agents)+len(f.Actions)+len(f.Locations) > 0 }

func (f Filter) rejects(o Object) bool {
	return !allows(f.Agents, o.Agent) || !allows(f.Actions, o.Actions...) || !allows(f.Locations, o.Locations...)
}

func allows[T comparable](wanted []T, has ...T) bool {
	return len(wanted) == 0 || slices.ContainsFunc(has, func(value T) bool { return slices.Contains(wanted, value) })
}

// subjects lets the broker hold back other sources and types. It is nil if there are none to hold back.
func (f Filter) subjects() (subjects []string) {
	if len(f.Sources)+len(f.Types) == 0 {
		return nil
	}
	sources := []string{"*"}
	if len(f.Sources) > 0 {
		sources = nil
		for _, source := range f.Sources {
			sources = append(sources, Token(source))
		}
	}
	for _, source := range sources {
		prefix := subjectPrefix + source + "."
		if len(f.Types) == 0 {
			subjects = append(subjects, prefix+">")
		}
		for _, kind := range f.Types {
			subjects = append(subjects, prefix+Token(string(kind)), prefix+Token(string(kind))+".>")
		}
	}
	slices.Sort(subjects)
	return slices.Compact(subjects) // the broker refuses filters that overlap
}
