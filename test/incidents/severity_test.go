package incidents_test

import (
	"database/sql"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"roadstream/event"
	"roadstream/internal/review/report"
	"roadstream/test/rig"
)

// braking is drive, with a measured camera, approximate distances, and a high alert from 4 s to 5 s.
func braking(files ...event.File) (all []*event.Event) {
	for _, e := range drive(files...) {
		before := *e
		before.Objects, before.Rule, before.Severity = nil, "Hard braking", event.High
		switch {
		case e.Type == event.Cleared:
			e.Incident.Approximate = true
		case e.Type != event.Frame:
		case e.Frame == 1:
			before.Type, before.Rule, before.Severity = event.Camera, "", ""
			before.Calibration = &event.Calibration{FOV: 112, FOVBasis: event.Measured, Traffic: "left", TrafficBasis: event.Assumed}
			e.Locked, e.Ego = true, &event.Ego{Action: "AV-Mov", Speed: 9, Acceleration: -5.5, Jolt: 0.02}
			e.Objects[0].Miss, e.Objects[0].Approximate = 0.4, true
		case e.Frame == 41:
			before.Type = event.Alert
		case e.Frame == 61:
			before.Type, before.FirstFrame, before.Incident = event.AlertCleared, 41, &event.Incident{Start: 4, End: 5}
		}
		if before.Type != e.Type {
			all = append(all, &before)
		}
		all = append(all, e)
	}
	for i, e := range all {
		e.Seq = uint64(i + 1)
	}
	return all
}

func has(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), want) {
			t.Errorf("%q is not in %.2000s", want, text)
		}
	}
}

func TestEveryFileKeepsAlertsAndMeasures(t *testing.T) {
	for _, name := range []string{"e.sqlite", "e.jsonl", "e.msgpack"} {
		path := save(t, name, braking())
		print := func(arguments ...string) string { return rig.Run(t, append(arguments, path)...).Stdout.String() }
		var got []*event.Event
		for e, err := range event.Read(strings.NewReader(print("events"))) {
			rig.Must(t, err)
			got = append(got, e)
		}
		if !reflect.DeepEqual(got, braking()) {
			t.Errorf("%s does not read back as it was written", name)
		}
		has(t, print("incidents"), "low "+rule+" #1 pedestrian", "~4 m", "high Hard braking - own vehicle 0:04.0 0:05.0")
		has(t, print("events", "--readable"), "field of view 112° (measured), traffic keeps left (assumed)", "nearest ~4 m",
			"own vehicle breaks the rule: Hard braking [high]", "own vehicle no longer breaks")
		has(t, print("events", "--format=csv"), ",0.4,true,9,-5.5,0.02,true,", ",112,measured,left,assumed", "Hard braking,41,,,,high,")
		for flags, want := range map[string]int{"--severity=low": 3, "--severity=high": 1, "--severity=critical": 0, "--agent=Ped": 1, "--type=alert": 1} {
			if got := strings.Count(print("incidents", "--json", flags), "\n"); got != want {
				t.Errorf("%s %s gives %d incidents, want %d", name, flags, got, want)
			}
		}
		if got := strings.Count(print("events", "--severity=high"), "\n"); got != 2 {
			t.Errorf("%s has %d serious events", name, got)
		}
	}
}

func TestTheDatabaseListsAlerts(t *testing.T) {
	db, err := sql.Open("sqlite", save(t, "e.sqlite", braking()))
	rig.Must(t, err)
	defer db.Close()
	var rows string
	rig.Must(t, db.QueryRow(`SELECT group_concat(concat_ws(' ', severity, tube, agent, last_seconds, approximate, ended), ', ')
		FROM incidents`).Scan(&rows))
	if want := "low 1 Ped 4.5 1 1, high 5.0 0 1, low 2 Car 7.0 0 0"; rows != want {
		t.Errorf("got %s, want %s", rows, want)
	}
}

func TestAnAlertFramesThePictureInRed(t *testing.T) {
	_, files := card(t)
	events, folder := save(t, "e.sqlite", braking(files...)), t.TempDir()
	row := rowsOf(t, rig.Run(t, "incidents", events, "--json", "--clips", folder, "--severity", "high"))[0]
	shows(t, row.Still, 40, 40)
	shows(t, row.Clip, 20, 70)
	rig.Run(t, "render", events, "--out", folder+"/all.mp4")
	for path, first := range map[string]int{row.Still: 0, row.Clip: 20, folder + "/all.mp4": 40} {
		if got := slices.IndexFunc(colours(t, path, 1, 200), isRed); got != first {
			t.Errorf("the edge of %s is first red in frame %d, want %d", path, got, first)
		}
	}
}

func TestScore(t *testing.T) {
	quiet := braking()
	for _, e := range quiet {
		e.Source, e.Run = "quiet", "q"
	}
	gap := quiet[20]
	gap.Type, gap.State, gap.FirstFrame, gap.Objects = event.Status, event.Gap, gap.Frame-6, nil // of 0.7 s
	files := []event.File{{Path: "/card/a.mp4", Duration: 4}, {Path: "/card/b.1.mp4", Offset: 4, Skip: 1, Duration: 4}}
	const truth = "Title\nlight;Clip;impact\nday;a;2,4\n;a.mp4;2,5\n;card/a.mp4;3\n;b.1;4\n;b.1.mp4;4,1\n;;\n;quiet.mov;\n"
	for _, name := range []string{"e.sqlite", "e.jsonl"} {
		path, table := save(t, name, append(braking(files...), quiet...)), rig.File(t, "truth.csv", truth)
		var score report.Score
		rig.Must(t, json.Unmarshal([]byte(rig.Run(t, "incidents", path, "--score", table, "--json").Stdout.String()), &score))
		var got []event.Severity
		for _, impact := range score.Impacts {
			if impact.Found {
				got = append(got, impact.Incident.Severity)
			}
		}
		if !slices.Equal(got, []event.Severity{event.Low, event.High, event.High, event.Low}) || score.Impacts[0].Found {
			t.Errorf("%s: got %+v", name, score)
		}
		has(t, rig.Run(t, "incidents", path, "--score", table).Stdout.String(), "a 0:02.4 missed", "card/a.mp4 0:03.0 found high Hard braking",
			"Impacts: 5. Found by any incident: 4. Found by a serious one: 2.",
			"without impacts: 1. Hours: 0.002. Incidents: 3, or 1500.0 an hour. Serious: 1, or 500.0 an hour.")
	}
}

func TestABadTableOfImpactsIsNoMiss(t *testing.T) {
	other := drive(event.File{Path: "/two/a.mp4"})
	for _, e := range other {
		e.Source = "other"
	}
	path := save(t, "e.jsonl", append(drive(event.File{Path: "/one/a.mp4"}), other...))
	for table, why := range map[string]string{
		"clip,impact\none/a,1\ntypo,": `line 3: the clip "typo" is not among the events`,
		"clip,impact\na,1":            "give its folder too",
		"clip,impact\none/a,1,5":      "line 2: it has 3 cells",
		"clip,impact\none/a,NaN":      "line 2: an impact is the seconds",
		"clip,time\none/a,1":          "has the columns",
	} {
		p := rig.Start(t, "incidents", path, "--score", rig.File(t, "truth.csv", table))
		p.Exits(1)
		p.Says(why)
	}
}
