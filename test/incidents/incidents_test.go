package incidents_test

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"roadstream/event"
	"roadstream/internal/review/report"
	"roadstream/sink"
	"roadstream/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

const (
	source  = "=1+1/../é"
	rule    = `-Too "close", by far`
	morning = 1772357400_000000 // 2026-03-01 09:30 UTC
)

// drive is eight seconds at 10 frames/s, in which tube 1 breaks the rule from 3.5 s to 4.5 s, and tube 2 from 7 s on.
func drive(files ...event.File) (all []*event.Event) {
	add := func(frame int, e event.Event) {
		e.V, e.Source, e.Run, e.Seq, e.Frame, e.Offset = event.Version, source, "r", uint64(len(all)+1), frame, float64(frame-1)/10
		e.Time, e.Position = morning+int64(frame-1)*1e5, &event.Position{Lat: 51, Lon: -float64(frame) / 100}
		all = append(all, &e)
	}
	agent := func(tube int, name string) *event.Object {
		left := 0.4 * float64(tube)
		return &event.Object{Tube: tube, Box: [4]float64{left, 0.5, left + 0.1, 0.9}, Labels: event.Labels{Agent: name}, Distance: 9}
	}
	add(1, event.Event{Type: event.Status, State: event.Online, Setup: &event.Setup{
		Labels: []string{"Ped", "Car"}, Watch: []event.WatchRule{{Name: rule}}, Width: 640, Height: 360, FPS: 10, Files: files,
	}})
	for frame := 1; frame <= 80; frame++ {
		switch frame {
		case 39:
			add(frame, event.Event{Type: event.Violation, Rule: rule, Object: agent(1, "Ped")})
		case 56:
			add(frame, event.Event{Type: event.Cleared, Rule: rule, Object: agent(1, "Ped"), Incident: &event.Incident{Start: 3.5, End: 4.5, Distance: 4, TTC: 1.5}})
		case 71:
			add(frame, event.Event{Type: event.Violation, Rule: rule, Object: agent(2, "Car")})
		}
		add(frame, event.Event{Type: event.Frame, Objects: []event.Object{*agent(1, "Ped"), *agent(2, "Car")}})
	}
	return all
}

func save(t *testing.T, name string, events []*event.Event) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	output, err := sink.Open(path, sink.Options{})
	rig.Must(t, err)
	for _, e := range events {
		rig.Must(t, output.(sink.EventWriter).WriteEvent(t.Context(), e))
	}
	_, err = output.Commit()
	rig.Must(t, err, output.Close())
	return path
}

func rowsOf(t *testing.T, p *rig.Process) (rows []report.Row) {
	t.Helper()
	for line := range strings.Lines(p.Stdout.String()) {
		var row report.Row
		rig.Must(t, json.Unmarshal([]byte(line), &row))
		rows = append(rows, row)
	}
	return rows
}

func TestEveryKindOfFileGivesTheSameRows(t *testing.T) {
	want := [][]string{
		strings.Fields("source run rule tube agent start end time lat lon speed heading distance ttc open still clip severity approximate verdict note"),
		{"'" + source, "r", "'" + rule, "1", "Ped", "3.5", "4.5", "2026-03-01T09:30:03.500Z", "51", "-0.39", "0", "0", "4", "1.5", "false", "", "", "low", "false", "", ""},
		{"'" + source, "r", "'" + rule, "2", "Car", "7", "7", "2026-03-01T09:30:07.000Z", "51", "-0.71", "0", "0", "9", "", "true", "", "", "low", "false", "", ""},
	}
	for _, name := range []string{"e.sqlite", "e.jsonl", "e.msgpack"} {
		p := rig.Run(t, "incidents", save(t, name, slices.Delete(drive(), 5, 7)), "--csv")
		got, err := csv.NewReader(strings.NewReader(p.Stdout.String())).ReadAll()
		if err != nil || !slices.EqualFunc(got, want, slices.Equal) {
			t.Errorf("%s gives %q, %v", name, got, err)
		}
		p.Says("paused or cut off")
		p.Says("are not here .*events=2\n")
		p.Says("have no end here.*incidents=1")
	}
}

func TestFilters(t *testing.T) {
	path := save(t, "e.jsonl", slices.Concat(drive(), drive())) // as a receiver may have saved them
	for flags, want := range map[string]string{
		"": "12", "--agent car": "2", "--since 4.4": "12", "--since 4.6": "2", "--until 3.6": "1", "--until 2026-03-01T09:30:03Z": "", "--type cleared": "1",
	} {
		got := ""
		for _, row := range rowsOf(t, rig.Run(t, append([]string{"incidents", path, "--json"}, strings.Fields(flags)...)...)) {
			got += fmt.Sprint(row.Tube)
		}
		if got != want {
			t.Errorf("%q gives the tubes %q, want %q", flags, got, want)
		}
	}
}

func TestAnEmptyAnswerSaysWhatWasNotLookedFor(t *testing.T) {
	unwatched := filepath.Join(t.TempDir(), "e.sqlite")
	rig.Run(t, "run", "--detections", rig.Dump(t, 5, 1, "a"), "--out", unwatched)
	holed := append(drive()[:3], &event.Event{V: 1, Source: source, Run: "r", Seq: 4, Type: event.Status, State: event.Gap, Lost: 7})
	for why, arguments := range map[string][]string{
		"had no watch rules":                   {unwatched},
		"does not say whether it had watch":    {"../subscribe/testdata/v1.sqlite"},
		"fell in gaps.*frames=7":               {save(t, "e.sqlite", holed)},
		"did not score Cyc":                    {save(t, "e.jsonl", drive()), "--agent", "cyclist"},
		"no event has this source source=typo": {unwatched, "--source", "typo"},
	} {
		p := rig.Run(t, append([]string{"incidents"}, arguments...)...)
		if p.Says(why); p.Stdout.String() != "" {
			t.Errorf("%q gives rows", arguments)
		}
	}
}

func TestADamagedLineHidesNoOtherIncident(t *testing.T) {
	lines := strings.SplitAfter(rig.Content(save(t, "e.jsonl", drive())), "\n")
	lines[10] = "damage\n"
	path := rig.File(t, "e.jsonl", strings.Join(lines, ""))
	p := rig.Start(t, "incidents", path, "--json")
	if p.Exits(1); len(rowsOf(t, p)) != 2 {
		t.Errorf("got %s", &p.Stdout)
	}
	rig.Must(t, os.Remove(path))
	rig.Start(t, "incidents", path).Exits(1)
}
