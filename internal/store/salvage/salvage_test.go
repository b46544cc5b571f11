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
