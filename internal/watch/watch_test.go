package watch

import (
	"crypto/sha256"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"roadstream/event"
)

func parse(t *testing.T, text string) []Rule {
	t.Helper()
	all, err := Parse(text, Quantities)
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func TestWhatARuleMeans(t *testing.T) {
	rule := parse(t, "# zones\r\n\r\nRule: Gate #2 # east\r\n\tagent pedestrian, CAR\r\n when 0.2<x<=.6 AND y > 0.5\r\n and height>0.1\r\n or 2*x - y + 1 > 0.5 speed + 2.5")[0]
	if rule.Name != "Gate #2" || !reflect.DeepEqual(rule.Agents, Choice{{"Ped"}, {"Car"}}) {
		t.Errorf("got %+v", rule)
	}
	for state, want := range map[[5]float64]bool{
		{0.6, 0.6, 0, 0.2, math.NaN()}: true, {0.2, 0.6, 0, 0.2, 0}: false, {0.5, 0.6, 0, 0.1, 0}: false,
		{0.9, 0.1, 0, 0, 0.3}: true, {0.9, 0.1, 0, 0, 0.5}: false, {0.9, 0.1, 0, 0, math.NaN()}: false,
	} {
		if rule.When.Holds(state[:]) != want {
			t.Errorf("at %v, want %v", state, want)
		}
	}
}

func TestLabelsAndTimesAsPeopleWriteThem(t *testing.T) {
	for text, want := range map[string]string{
		"Action: Crossing":                 "action XingFmLft, XingFmRht, Xing",
		"location own  lane,rhtpav":        "location VehLane, RhtPav",
		"agent Vehicle":                    "agent Car, Mobike, MedVeh, LarVeh, Bus, EmVeh",
		"ego moving":                       "ego AV-Mov, AV-TurRht, AV-TurLft, AV-MovRht, AV-MovLft, AV-Ovtak",
		"ego av-mov\nego turning":          "ego AV-Mov, AV-TurRht, AV-TurLft",
		"when\u00a0jolt\u00a0> 0.01":       "when jolt > 0.01",
		"agent Ped\nfor 0.3":               "agent Ped\n  for 300ms",
		"agent Ped\nfor 300 ms":            "agent Ped\n  for 300ms",
		"agent Ped\nClear After 2 Seconds": "agent Ped\n  clear after 2s",
	} {
		if got := parse(t, "rule a\n"+text)[0].Text(Quantities); got != "rule a\n  "+want+"\n" {
			t.Errorf("%q reads as %q", text, got)
		}
	}
}

func TestMistakesNameTheLine(t *testing.T) {
	for text, want := range map[string]string{
		"when x > 1":                                    `line 1: begin with "rule"`,
		"rule a\n\nrule b\nwhen x > 1":                  "line 1: the rule has no",
		"rule a\nwhen z > 1":                            `line 2: want a number or one of x, y, width, height, speed, distance, ttc, ego_speed, headway, miss, acceleration, jolt, locked, not "z"`,
		"rule a\nwhen x > 0,5":                          `between spaces, not ","`,
		"rule a\nwhen x = 1":                            `line 2: want < or >, not "="`,
		"rule a\nwhen x > 1 and":                        "line 2: want a number",
		"rule a\nwhen (x > 1)":                          `not "("`,
		"rule a\nwhen x * y > 1":                        `line 2: want < or >, not "*"`,
		"rule a\nwhen 2 > 1":                            "line 2: a comparison depends on no feature",
		"rule a\nagent Stop":                            `line 2: "Stop" is not an agent`,
		"rule a\nwhen x > 1\nwhen y > 1":                "line 3: a rule has one line",
		"rule a\nwhen x > 1\nrule a\nwhen y>1":          "line 3: two rules",
		"rule a\nsource s\nfor 1s":                      "line 1: the rule has no condition",
		"rule a\nlocation moving away":                  `line 2: there is no location "moving away": choose from VehLane (own lane)`,
		"rule a\naction stopped,":                       `line 2: there is no action ""`,
		"rule a\nego parked":                            `line 2: the own vehicle has no action "parked": choose from stopped, moving`,
		"rule a\nwhen distance < 25 m":                  `line 2: leave out "m"`,
		"rule a\nwhen ttc < 4 for 1s":                   `line 2: put "for" on a line of its own`,
		"rule a\nwhen ttc < 4\nfor 0,3s":                `line 3: want a time such as 0.3s or 1m30s, not "0,3s"`,
		"rule a\nwhen ttc < 4\nfor -1s":                 "line 3: want a time",
		"rule a\nfor 1s\nfor 2s":                        "line 3: a rule has one line",
		"rule a\nclear after 0s":                        "line 2: \"clear after\" needs a time over 0",
		"rule a\nseverity severe":                       `line 2: a severity is low, high or critical, not "severe"`,
		"rule a\nseverity low\nseverity high":           "line 3: a rule has one line",
		"rule a\nagent none":                            "line 1: the rule has no condition",
		"rule a\nagent none\nwhen jolt > 0\nor ttc < 1": `line 4: a rule with "agent none" is about our own car, so it cannot have "ttc"`,
		"rule a\nlocation own lane\nagent none":         `line 3: a rule with "agent none" is about our own car, so it cannot have "location VehLane"`,
		"rule a\nagent none, car":                       "or none alone",
		"# nothing":                                     "no rules",
	} {
		if _, err := Parse(text, Quantities); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
	if said := Warnings(parse(t, "rule pixels\nwhen x < 300 and y > 0.5 or 0.6 < x < 0.3")); len(said) != 2 {
		t.Errorf("got %q", said)
	}
	if said := Warnings(parse(t, Safety+"rule metres\nwhen distance > 300 or ttc < -1")); len(said) != 1 || !strings.Contains(said[0], "ttc < -1") {
		t.Errorf("got %q", said)
	}
	for text, want := range map[string]string{
		"agent none\nwhen acceleration < -4 or locked > 0 or locked >= 1": "",
		"when ego_speed > 30":         "",
		"when jolt > 0.01":            `add the line "agent none"`,
		"agent none\nwhen locked > 1": "locked is 0 or 1",
	} {
		if said := strings.Join(Warnings(parse(t, "rule a\n"+text)), ""); !strings.Contains(said, want) || want == "" && said != "" {
			t.Errorf("%q: got %q", text, said)
		}
	}
}

func TestOnlyAHigherSeverityChangesADigest(t *testing.T) {
	listed := newWatcher(t, "rule a\nwhen ego_speed > 30", nil).Rules()[0]
	if want := fmt.Sprintf("%.4x", sha256.Sum256([]byte("rule a\n  when ego_speed > 30\n"))); listed.Digest != want || listed.Severity != event.Low {
		t.Errorf("got %+v, want %s", listed, want)
	}
	for line, same := range map[string]bool{"severity low": true, "Severity: HIGH": false, "agent none": false} {
		if other := newWatcher(t, "rule a\nwhen ego_speed > 30\n"+line, nil).Rules()[0]; (other.Digest == listed.Digest) != same {
			t.Errorf("%s: got %+v", line, other)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("rule a\nagent Ped\nsource s\nwhen -x + 2 y >= -1e-3 and 0 < speed < 1\nor width > height")
	f.Add(Safety)
	f.Add("rule a\nseverity high\nagent none\nwhen acceleration < -4")
	f.Add("rule a\naction crossing, Stop\nego turning\nfor 300 ms")
	f.Fuzz(func(t *testing.T, text string) {
		all, err := Parse(text, Quantities)
		if err != nil {
			return
		}
		rule := all[0]
		rule.Name, rule.Sources = "a", nil
		printed := rule.Text(Quantities)
		again := parse(t, printed)[0]
		if !reflect.DeepEqual(again.When, rule.When) || again.Text(Quantities) != printed {
			t.Errorf("%q reads back as %+v, not %+v", printed, again, rule)
		}
	})
}

func TestEnteringIsFlaggedOnceAndSurvivesASave(t *testing.T) {
	all := parse(t, "rule zone\nagent Ped\nwhen x > 0.5\nrule elsewhere\nsource rear\nwhen x > 0\nrule fast\nagent Car\nwhen 0.19 < speed < 0.21")
	var saved []byte
	var got []string
	for i, x := range []float64{0.4, 0.6, 0.6, 0.4, 0.6, 0.4, 0.4, 0.4, 0.6} { // half a second apart
		watcher, err := NewWatcher(all, "front", saved)
		if err != nil {
			t.Fatal(err)
		}
		car := 0.1 * float64(i)
		for _, e := range watcher.Watch([]event.Event{{Type: event.Frame, Frame: i + 1, Offset: float64(i) / 2, Objects: []event.Object{
			{Tube: 1, Box: [4]float64{x, 0, x, 1}, Labels: event.Labels{Agent: "Ped"}}, {Tube: 2, Box: [4]float64{car, 0, car, 1}, Labels: event.Labels{Agent: "Car"}},
		}}}) {
			if e.Type == event.Violation {
				got = append(got, strings.Repeat("|", e.Frame)+e.Rule+" "+e.Object.Agent)
			}
		}
		if saved, err = watcher.Save(); err != nil {
			t.Fatal(err)
		}
	}
	if want := []string{"||zone Ped", "||fast Car", "|||||||||zone Ped"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
