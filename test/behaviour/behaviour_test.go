// Package behaviour_test learns and watches behaviour rules with the real binary.
package behaviour_test

import (
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"roadstream/event"
	"roadstream/internal/formats/road"
	"roadstream/internal/watch"
	"roadstream/rules"
	"roadstream/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// walks is a dump of pedestrians who cross one after another, each swerving down by so many pixels.
func walks(t *testing.T, swerves ...float64) string {
	var lines []byte
	for i, swerve := range swerves {
		for step := range 40 {
			x, y := float32(40+14*step), float32(100+3*(i%5))+float32(swerve*math.Sin(math.Pi*float64(step)/39))
			line := road.Line{Video: "a", Frame: 70*i + step + 1, Box: [4]float32{x, y, x + 60, y + 120}, Agentness: 0.9,
				Scores: slices.Repeat([]float32{float32(math.NaN())}, rules.NumLabels)}
			line.Scores[0] = 0.9
			lines = road.AppendLine(lines, line)
		}
	}
	return rig.File(t, "walks.txt", string(lines))
}

func TestARuleLearnedFromEventsFlagsWhoBreaksIt(t *testing.T) {
	events, learned := filepath.Join(t.TempDir(), "e.msgpack"), filepath.Join(t.TempDir(), "rule.txt")
	rig.Run(t, "run", "--detections", walks(t, slices.Repeat([]float64{150}, 16)...), "--out", events)
	said := rig.Run(t, "behaviour", "learn", events, "--features", "x,y", "--out", learned).Stdout.String()
	if !strings.Contains(said, "of 4 held-out") || said != rig.Content(learned) {
		t.Fatalf("it said %q", said)
	}
	got := rig.OfType(rig.Parse(t, rig.Run(t, "run", "--detections", walks(t, 160, 0, 160), "--watch", learned, "--out", "-").Stdout.String()), event.Violation)
	if len(got) != 1 || got[0].Object.Tube != 2 || got[0].Rule != "Learned from e.msgpack" {
		t.Errorf("under %s the violations are %+v", said, got)
	}
}

func TestViolationsChangeNothingElseAndSurviveAKill(t *testing.T) {
	const watched = "testdata/rules-v1.txt"
	dump := rig.Dump(t, 1500, 4, "a", "b")
	plain := rig.Parse(t, rig.Run(t, "run", "--detections", dump, "--out", "-").Stdout.String())
	want := rig.Parse(t, rig.Run(t, "run", "--detections", dump, "--watch", watched, "--out", "-").Stdout.String())
	rig.Sound(t, want)

	out := filepath.Join(t.TempDir(), "e.jsonl")
	database := filepath.Join(t.TempDir(), "e.sqlite")
	run := []string{"run", "--detections", dump, "--watch", watched, "--out", out, "--out", database}
	killed := rig.Start(t, run...)
	rig.Await(t, "a violation", func() bool { return strings.Contains(rig.Content(out), `"violation"`) })
	killed.Kill()
	rig.Run(t, run...)
	rig.Same(t, rig.Events(t, out), want)
	rig.Same(t, rig.Parse(t, rig.Run(t, "events", database).Stdout.String()), want)
	if lines := rig.Run(t, "events", out, "--type", "violation", "--readable").Stdout.String(); !strings.Contains(lines, "breaks the rule: Across the line") ||
		regexp.MustCompile(`(?m)^b |car`).MatchString(lines) {
		t.Errorf("the violations are %.500s", lines)
	}

	others := rig.Where(want, func(e *event.Event) bool { return e.Type != event.Violation && e.Type != event.Cleared })
	for i := range min(len(others), len(plain)) {
		others[i].Seq = plain[i].Seq
		if setup := others[i].Setup; setup != nil {
			setup.Watch = []event.WatchRule{}
		}
	}
	rig.Same(t, others, plain)
}

func TestTheDocumentedRules(t *testing.T) {
	blocks := regexp.MustCompile("(?s)```text\n(.*?)```").FindAllStringSubmatch(rig.Content(filepath.Join(rig.Root(), "docs", "behaviour.md")), -1)
	builtIn, example := blocks[0][1], blocks[1][1]
	if builtIn != watch.Safety {
		t.Errorf("the manual shows other built-in rules:\n%s", builtIn)
	}
	run := rig.Run(t, "run", "--detections", walks(t, 200), "--watch", rig.File(t, "rules.txt", "\ufeff"+example))
	if !strings.Contains(run.Stdout.String(), "breaks the rule: Nobody in front of the car") {
		t.Errorf("it printed %s", run.Stdout.String())
	}
}

func TestRealWalkersShowNoRule(t *testing.T) {
	said := rig.Run(t, "behaviour", "learn", rig.Data(t, "trajectories/biwi_hotel.txt")).Stdout.String()
	if !strings.Contains(said, "No rule was found") {
		t.Errorf("it said %q", said)
	}
}
