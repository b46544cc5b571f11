package event

import "slices"

// Severity is how much an incident matters. Earlier releases wrote none, which counts as Low.
type Severity string

// The severities, in rising order. High and Critical are the serious ones.
const (
	Low      Severity = "low"
	High     Severity = "high"
	Critical Severity = "critical"
)

// Severities lists them in rising order.
func Severities() []Severity { return []Severity{Low, High, Critical} }

// AtLeast reports whether s is as severe as another, or more.
func (s Severity) AtLeast(least Severity) bool {
	return max(slices.Index(Severities(), s), 0) >= slices.Index(Severities(), least)
}

// IncidentTypes lists the types of event that begin or end an incident.
func IncidentTypes() []Type { return []Type{Violation, Cleared, Alert, AlertCleared} }

// Raises reports whether an event of this type begins an incident.
func (t Type) Raises() bool { return t == Violation || t == Alert }

// Clears reports whether an event of this type ends an incident.
func (t Type) Clears() bool { return t == Cleared || t == AlertCleared }

// OfIncident reports whether an event of this type begins or ends an incident.
func (t Type) OfIncident() bool { return t.Raises() || t.Clears() }
