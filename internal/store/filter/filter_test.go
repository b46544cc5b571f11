package filter

import (
	"slices"
	"testing"

	"roadstream/event"
	"roadstream/internal/support/usage"
	"roadstream/rules"
)

func TestLabels(t *testing.T) {
	for text, want := range map[string][]string{" xinG ": {"Xing"}, "crossing": {"XingFmLft", "XingFmRht", "Xing"}} {
		if got, err := Labels(rules.Action, []string{text}); !slices.Equal(got, want) || err != nil {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	if _, err := Labels(rules.Action, []string{"Ped"}); !usage.Is(err) {
		t.Errorf("an agent as an action: got %v", err)
	}
}

func TestALabelIsFoundByItsMoreExactForms(t *testing.T) {
	for action, warns := range map[string]bool{"crossing": false, "moving": true, "Xing": true, "braking": true} {
		actions, err := Labels(rules.Action, []string{action})
		caveats := Caveats{Filter: event.Filter{Actions: actions}}
		caveats.CheckSetup(&event.Event{Setup: &event.Setup{Labels: []string{"MovAway", "MovTow", "XingFmLft", "XingFmRht"}}})
		if err != nil || len(caveats.warned) > 0 != warns {
			t.Errorf("%s gave %v and %v", action, caveats.warned, err)
		}
	}
}

func TestBetween(t *testing.T) {
	timed, untimed := &event.Event{Offset: 90, Time: 10e6}, &event.Event{Offset: 90}
	for _, c := range []struct {
		moment       string
		e            *event.Event
		since, until bool
	}{
		{"90", timed, true, true},
		{"1m31s", timed, false, true},
		{"1970-01-01T00:00:09Z", timed, true, false},
		{"1970-01-01T00:00:09Z", untimed, false, false},
	} {
		m := new(Moment)
		if err := m.UnmarshalText([]byte(c.moment)); err != nil {
			t.Fatal(err)
		}
		if since, until := Between(m, nil, c.e), Between(nil, m, c.e); since != c.since || until != c.until {
			t.Errorf("%+v: got %v and %v", c, since, until)
		}
	}
}
