package salvage_test

import (
	"reflect"
	"testing"

	"roadstream/event"
	"roadstream/internal/store/salvage"
)

func TestOnlyWhatIsOpenIsEnded(t *testing.T) {
	far, near, other := event.Object{Tube: 1, Distance: 9}, event.Object{Tube: 1, Distance: 4}, event.Object{Tube: 2}
	end := event.Event{Type: event.End, Frame: 4, Offset: 3, FirstFrame: 1, Object: &near}
	cleared := event.Event{
		Type: event.Cleared, Frame: 4, Offset: 3, FirstFrame: 2, Object: &near, Rule: "open", Incident: &event.Incident{Start: 1, End: 2, Distance: 4},
	}
	for _, c := range []struct {
		watch []event.WatchRule
		want  []event.Event
	}{
		{[]event.WatchRule{{Name: "open"}, {Name: "closed"}}, []event.Event{cleared, end}},
		{nil, []event.Event{end}}, // version 1
	} {
		var run salvage.Run
		for _, e := range []event.Event{
			{Type: event.Status, Setup: &event.Setup{Watch: c.watch}},
			{Type: event.Start, Frame: 1, Object: &far},
			{Type: event.Start, Frame: 1, Object: &other},
			{Type: event.Violation, Frame: 1, Object: &far, Rule: "closed"},
			{Type: event.Violation, Frame: 2, Offset: 1, Object: &far, Rule: "open"},
			{Type: event.Frame, Frame: 3, Offset: 2, Objects: []event.Object{near, other}},
			{Type: event.Cleared, Frame: 4, Offset: 3, Object: &far, Rule: "closed"},
			{Type: event.End, Frame: 4, Offset: 3, Object: &other},
		} {
			run.Add(&e)
		}
		if got := run.Ends(); !reflect.DeepEqual(got, c.want) {
			t.Errorf("got %+v, want %+v", got, c.want)
		}
	}
}

func TestAnOpenAlertIsCleared(t *testing.T) {
	var run salvage.Run
	for _, e := range []event.Event{
		{Type: event.Alert, Frame: 1, Rule: "closed"},
		{Type: event.Alert, Frame: 2, Offset: 1, Rule: "open", Severity: event.High},
		{Type: event.AlertCleared, Frame: 3, Offset: 2, Rule: "closed"},
		{Type: event.Frame, Frame: 3, Offset: 2},
	} {
		run.Add(&e)
	}
	want := []event.Event{{
		Type: event.AlertCleared, Frame: 3, Offset: 2, FirstFrame: 2, Rule: "open", Severity: event.High, Incident: &event.Incident{Start: 1, End: 2},
	}}
	if got := run.Ends(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
