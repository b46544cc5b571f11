package rig

import (
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"

	"roadstream/event"
	"roadstream/rules"
)

// Events returns the events in a file that may still be growing.
func Events(t testing.TB, path string) []*event.Event {
	t.Helper()
	return Parse(t, Content(path))
}

// Parse returns the whole events in JSON lines or msgpack, and holds each to the schema.
func Parse(t testing.TB, content string) (events []*event.Event) {
	t.Helper()
	for e, err := range event.Read(strings.NewReader(content)) {
		if errors.Is(err, io.ErrUnexpectedEOF) {
			break
		}
		Must(t, err)
		Must(t, Conforms(e))
		events = append(events, e)
	}
	return events
}

// AwaitEnd returns a file's events once the given number of runs have ended.
func AwaitEnd(t testing.TB, path string, runs int) (events []*event.Event) {
	t.Helper()
	Await(t, "the last event in "+path, func() bool {
		content := Content(path)
		if strings.Count(content, string(event.Finished))+strings.Count(content, string(event.Failed)) < runs { // far quicker than parsing
			return false
		}
		events = Parse(t, content)
		return len(Where(events, (*event.Event).EndsRun)) >= runs
	})
	return events
}

// Where returns the events that meet a condition.
func Where(events []*event.Event, wanted func(*event.Event) bool) []*event.Event {
	return slices.DeleteFunc(slices.Clone(events), func(e *event.Event) bool { return !wanted(e) })
}

// OfType returns the events of one type.
func OfType(events []*event.Event, wanted event.Type) []*event.Event {
	return Where(events, func(e *event.Event) bool { return e.Type == wanted })
}

// Same fails the test unless two lists hold the same events, their runs' ids aside.
func Same(t testing.TB, got, want []*event.Event) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		a, b := *got[i], *want[i]
		if a.Run, b.Run = "", ""; !reflect.DeepEqual(a, b) {
			gotLine, _ := json.Marshal(a)
			wantLine, _ := json.Marshal(b)
			t.Fatalf("event %d differs:\n got %.600s\nwant %.600s", i+1, gotLine, wantLine)
		}
	}
	if len(got) != len(want) || len(want) == 0 {
		t.Fatalf("got %d events, want %d", len(got), len(want))
	}
}

// Sound fails the test unless every run is whole: numbered without gaps, ended once, with an end
// for every start, frames in order, and admissible labels wherever all 41 are scored.
func Sound(t testing.TB, events []*event.Event) {
	t.Helper()
	runs := map[string][]*event.Event{}
	for _, e := range events {
		runs[e.Run] = append(runs[e.Run], e)
	}
	if len(runs) == 0 {
		t.Fatal("there are no events")
	}
	for _, run := range runs {
		soundRun(t, run)
	}
}

// soundIncidents requires one cleared for each violation or alert, unless version 1 began the run.
func soundIncidents(t testing.TB, run []*event.Event) {
	t.Helper()
	if run[0].Setup.Watch == nil {
		return
	}
	type incident struct {
		tube int
		rule string
	}
	open := map[incident]*event.Event{}
	for _, e := range run {
		if e.Rule == "" {
			continue
		}
		key := incident{rule: e.Rule}
		if e.Object != nil {
			key.tube = e.Object.Tube
		}
		raised := open[key]
		switch {
		case e.Type.Raises() && raised == nil:
			open[key] = e
		case e.Type.Clears() && raised != nil && e.FirstFrame <= raised.Frame && e.Incident.End >= raised.Offset:
			delete(open, key)
		default:
			t.Fatalf("%s: seq %d is a %s, after %+v", e.Source, e.Seq, e.Type, raised)
		}
	}
	if len(open) > 0 {
		t.Fatalf("%s: %v were never cleared", run[0].Source, open)
	}
}

func soundRun(t testing.TB, run []*event.Event) {
	t.Helper()
	if run[0].Setup == nil {
		t.Fatalf("the first event of %s does not name the set-up", run[0].Source)
	}
	soundIncidents(t, run)
	live, frame := map[int]bool{}, 0
	for i, e := range run {
		if e.Seq != uint64(i+1) || e.EndsRun() != (i == len(run)-1) {
			t.Fatalf("%s: event %d of %d has seq %d and state %q", e.Source, i+1, len(run), e.Seq, e.State)
		}
		if e.Type == event.Frame || e.State == event.Gap {
			if e.Frame <= frame || e.State == event.Gap && e.FirstFrame <= frame {
				t.Fatalf("%s: seq %d goes back over frame %d", e.Source, e.Seq, frame)
			}
			frame = e.Frame
		}
		objects := e.Objects
		if e.Object != nil {
			objects = []event.Object{*e.Object}
		}
		for _, object := range objects {
			if live[object.Tube] == (e.Type == event.Start) {
				t.Fatalf("%s: seq %d is a %s, but tube %d is live: %v", e.Source, e.Seq, e.Type, object.Tube, live[object.Tube])
			}
			if live[object.Tube] = true; e.Type == event.End {
				delete(live, object.Tube)
			}
			if len(run[0].Setup.Labels) == rules.NumLabels {
				admissible(t, object.Labels)
			}
		}
	}
	if len(live) > 0 {
		t.Fatalf("%s: these tubes never ended: %v", run[0].Source, live)
	}
}

func admissible(t testing.TB, labels event.Labels) {
	t.Helper()
	var set rules.Set
	for _, name := range slices.Concat([]string{labels.Agent}, labels.Actions, labels.Locations) {
		label, _ := rules.Index(name)
		set = set.With(label)
	}
	if broken := rules.Default().Broken(set); len(broken) > 0 {
		t.Fatalf("%v breaks %v", labels, broken)
	}
}
