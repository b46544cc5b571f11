package sink

import (
	"testing"

	"roadstream/event"
)

func TestAFilterForIncidentsKeepsItsCursor(t *testing.T) {
	const released = ` type=["cleared" "violation"]`
	target := Target{Only: event.Filter{Types: event.IncidentTypes()}}
	if got := target.FilterName(); got != released {
		t.Errorf("got %s", got)
	}
	if target.Only.Severity = event.High; target.FilterName() == released {
		t.Error("a severity has no cursor of its own")
	}
}
