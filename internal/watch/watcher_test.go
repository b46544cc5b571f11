package watch

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"roadstream/event"
	"roadstream/internal/watch/incident"
)

// track has a letter for each frame, ten to the second: the tube's location, or a space if it is unseen, or | for its end.
type track struct {
	agent, frames string
	distance, ttc float64
	x             float64
}

var locations = map[byte]string{'V': "VehLane", 'o': "OutgoLane"}

// film gives the events of some tracks. Ego has a letter for each frame, the last of which goes on.
func film(ego string, speed float64, tracks ...track) (events []event.Event) {
	length := len(slices.MaxFunc(tracks, func(a, b track) int { return len(a.frames) - len(b.frames) }).frames)
	for i := range length {
		action := map[byte]string{'m': "AV-Mov", 'r': "AV-TurRht", '.': "AV-Stop"}[ego[min(i, len(ego)-1)]]
		frame := event.Event{Type: event.Frame, Frame: i + 1, Offset: float64(i) / 10, Ego: &event.Ego{Action: action, Speed: speed}}
		for id, tr := range tracks {
			switch {
			case i >= len(tr.frames) || tr.frames[i] == ' ':
			case tr.frames[i] == '|':
				events = append(events, event.Event{Type: event.End, Frame: frame.Frame, Offset: frame.Offset, Object: &event.Object{Tube: id + 1}})
			default:
				frame.Objects = append(frame.Objects, event.Object{
					Tube: id + 1, Box: [4]float64{tr.x, 0.5, tr.x + 0.05, 0.7}, Distance: tr.distance, TTC: tr.ttc, Miss: 0.01, Flipped: []string{},
					Labels: event.Labels{Agent: tr.agent, Actions: []string{"MovAway"}, Locations: []string{locations[tr.frames[i]]}},
				})
			}
		}
		events = append(events, frame)
	}
	return events
}

func newWatcher(t *testing.T, rules string, saved []byte) *Watcher {
	t.Helper()
	w, err := NewWatcher(parse(t, rules), "front", saved)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

// told writes a violation as #tube@frame, and a cleared as (first frame-last frame)@frame.
func told(events []event.Event) string {
	var said []string
	for _, e := range events {
		if e.Type.Raises() {
			said = append(said, fmt.Sprintf("%s#%d@%d", e.Rule[:1], incident.ObjectOf(&e).Tube, e.Frame))
		}
		if e.Type.Clears() {
			said = append(said, fmt.Sprintf("(%d-%.0f)@%d", e.FirstFrame, 10*e.Incident.End+1, e.Frame))
		}
	}
	return strings.Join(said, " ")
}

func TestIncidents(t *testing.T) {
	const inLane = "rule a\nlocation own lane\n"
	r := strings.Repeat
	walker := func(frames string) track { return track{agent: "Ped", frames: frames, distance: 10} }
	car := func(frames string, distance, ttc float64) []track {
		return []track{{agent: "Car", frames: frames + "|", distance: distance, ttc: ttc}}
	}
	for _, c := range []struct {
		name, rules, ego string
		speed            float64
		tracks           []track
		want             string
	}{
		{"the state ends", inLane, "m", 0, []track{walker("oVV" + r("o", 12) + "|")}, "a#1@2 (2-3)@14"},
		{"a flicker", inLane, "m", 0, []track{walker("VoVooooooV      V|")}, "a#1@1 (1-17)@18"},
		{"too brief", inLane + "for 0.3s", "m", 0, []track{walker("VVVooooVVV|")}, ""},
		{"a flicker does not reset the time", inLane + "for 0.8s", "m", 0, []track{walker("VVVVoooVVV|")}, "a#1@9 (1-10)@11"},
		{"a longer lapse does", inLane + "for 0.8s", "m", 0, []track{walker("VVVVVVooooVVV|")}, ""},
		{"a flicker and a blink add up", inLane + "for 0.8s", "m", 0, []track{walker("VVVVVVoo  VVV|")}, ""},
		{"every other frame", inLane + "for 0.5s", "m", 0, []track{walker("VoVoVoV|")}, "a#1@7 (1-7)@8"},
		{"stray frames", inLane + "for 0.3s", "m", 0, []track{walker("VooVooVooV   V  V|")}, ""},
		{"a stray frame delays nothing", inLane + "for 0.1s", "m", 0, []track{walker("VoooVV|")}, "a#1@6 (5-6)@7"},
		{"a speed flags each tube", "rule a\nwhen ego_speed > 30", "m", 31, []track{walker("V|"), walker("V|")}, "a#1@1 a#2@1 (1-1)@2 (1-1)@2"},
		{"or the car alone", "rule a\nagent none\nego turning\nfor 0.3s\nclear after 0.2s", "mrrmrrm", 0, []track{walker(r("V", 9)), walker("VVVVVV")},
			"a#0@5 (2-6)@9"},
		{"just long enough", inLane + "for 0.3s", "m", 0, []track{walker("oooVV V|")}, "a#1@7 (4-7)@8"},
		{"two glimpses", inLane + "for 0.3s", "m", 0, []track{walker("V       V|")}, ""},
		{"an unknown ttc", "rule a\nwhen ttc < 4 or ttc >= 4", "m", 0, []track{walker("VV|")}, ""},
		{"an unknown distance", "rule a\nwhen distance < 4 or distance >= 4 or headway < 9", "m", 9, car("VV", 0, 0), ""},
		{"an unknown speed", "rule a\nwhen ego_speed < 4 or headway > 0", "m", 0, car("VV", 5, 0), ""},
		{"another action", "rule a\naction stopped", "m", 0, []track{walker("VV|")}, ""},

		{"a crossing at a red light", Safety, ".", 0, []track{walker("VVVVVV|")}, ""},
		{"a crossing in a turn", Safety, "r", 0, []track{{agent: "Ped", frames: "VVVVVVVV|", distance: 4, ttc: 1}}, "P#1@4 (1-8)@9"},
		{"we stop, and move off", Safety, "mmmmm" + r(".", 30) + "m", 0, []track{walker(r("V", 40) + "|")}, "P#1@4 (1-40)@41"},
		{"a tube breaks twice", Safety, "m", 0, []track{
			walker("VVVVV|"), {agent: "Cyc", frames: "     VVVVVV", distance: 9}, walker(r(" ", 14) + "VVVVVV|"),
		}, "P#1@4 (1-5)@6"},
		{"it breaks, and comes much nearer", Safety, "m", 0, []track{walker("VVVVV|"), {agent: "Cyc", frames: "     VVVV|", distance: 4}},
			"P#1@4 (1-5)@6 P#2@9 (6-9)@10"},
		{"another elsewhere", Safety, "m", 0, []track{walker("VVVVV|"), {agent: "Ped", frames: "     VVVV|", distance: 10, x: 0.3}},
			"P#1@4 (1-5)@6 P#2@9 (6-9)@10"},
		{"another hid the first", Safety, "m", 0, []track{walker("VVVVV    VV|"), walker("     VVVVVV|")}, "P#1@4 P#2@10 (1-11)@12 (6-11)@12"},
		{"a broken tube under a plain rule", inLane, "m", 0, []track{walker("V|"), walker(" V|")}, "a#1@1 (1-1)@2 a#2@2 (2-2)@3"},
		{"closing in", Safety, "m", 5, car(r("V", 8), 8, 1.6), "S#1@6 (1-8)@9"},
		{"tailgating", Safety, "m", 25, car(r("V", 25), 15, 0), "F#1@21 (1-25)@26"},
		{"a queue", Safety, "m", 5, car(r("V", 25), 4, 0), ""},
		{"a cut in", Safety, "m", 15, car(r("o", 12)+r("V", 25), 20, 0), "V#1@18 (13-32)@38"},
		{"the car ahead has the wrong lane for one clip", Safety, "m", 15, car("VVVVVoooooo"+r("V", 15), 20, 0), ""},
	} {
		if got := told(newWatcher(t, c.rules, nil).Watch(film(c.ego, c.speed, c.tracks...))); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestTheCarsIncidentsEndWithItsSource(t *testing.T) {
	const rules = "rule braking\nagent none\nseverity high\nwhen acceleration < -4\nrule jolt\nagent none\nwhen jolt > 0.01\n" +
		"rule locked\nagent none\nwhen locked > 0"
	for _, state := range []event.State{event.Offline, event.Failed, event.Finished} {
		all := newWatcher(t, rules, nil).Watch([]event.Event{
			{Type: event.Frame, Frame: 1, Locked: true, Ego: &event.Ego{Acceleration: -5}}, // unknown, without GPS
			{Type: event.Frame, Frame: 2, Offset: 0.1, Position: &event.Position{}, Ego: &event.Ego{Acceleration: -5}},
			{Type: event.Status, State: event.Gap, Frame: 3, Offset: 0.2},
			{Type: event.Frame, Frame: 4, Offset: 0.3, Position: &event.Position{}, Ego: &event.Ego{Acceleration: -5, Jolt: 0.02}},
			{Type: event.Status, State: state, Frame: 4, Offset: 0.3},
		})
		if got := told(all); got != "l#0@1 b#0@2 j#0@4 (2-4)@4 (4-4)@4 (1-1)@4" || all[len(all)-1].State != state {
			t.Errorf("%s: got %s", state, got)
		}
		if raised, cleared := all[2], all[7]; raised.Type != event.Alert || cleared.Type != event.AlertCleared ||
			raised.Severity != event.High || cleared.Severity != event.High || all[0].Severity != event.Low {
			t.Errorf("%s: got %+v", state, all)
		}
	}
}

func TestAClearedSumsUpOnlyTheState(t *testing.T) {
	events := film("m", 1, track{agent: "Ped", frames: "oVVVo|"})
	for i, measures := range [][2]float64{{1, 1}, {9, 0}, {7, 3}, {0, 4}, {2, 2}} {
		events[i].Objects[0].Distance, events[i].Objects[0].TTC = measures[0], measures[1]
		events[i].Position = &event.Position{Speed: 20}
	}
	all := newWatcher(t, "rule a\nlocation own lane\nwhen ego_speed > 10", nil).Watch(events)
	violation, cleared := all[1], all[6]
	if violation.Position == nil || cleared.Incident == nil || *cleared.Incident != (event.Incident{Start: 0.1, End: 0.3, Distance: 7, TTC: 3}) ||
		cleared.Object.Locations[0] != "VehLane" || all[7].Type != event.End {
		t.Errorf("got %+v", all)
	}
}

func TestASaveAtAnyMomentChangesNothing(t *testing.T) {
	const rules = "rule a\nlocation own lane\nfor 0.5s\nrule b\nagent none\nego turning\nfor 0.5s\n"
	for seed := range uint64(6) {
		random := rand.New(rand.NewPCG(seed, 1))
		tracks := make([]track, 8)
		for i := range tracks {
			frames := strings.Repeat(" ", random.IntN(60))
			for range 4 {
				frames += strings.Repeat(string("VVo "[random.IntN(4)]), 1+random.IntN(14))
			}
			tracks[i] = track{agent: []string{"Ped", "Car"}[i%2], frames: frames + "|", distance: 2 + 20*random.Float64(), ttc: 4 * random.Float64()}
		}
		events := append(film("mmrrrmrrrrm", 12, tracks...), event.Event{Type: event.Status, State: event.Offline})
		var got []event.Event
		var saved []byte
		for _, e := range events {
			w := newWatcher(t, Safety+rules, saved)
			got = append(got, w.Watch([]event.Event{e})...)
			saved, _ = w.Save()
		}
		want := newWatcher(t, Safety+rules, nil).Watch(events)
		if said := told(want); !reflect.DeepEqual(got, want) || strings.Count(said, "#") != strings.Count(said, "(") {
			t.Errorf("seed %d: got %s, want %s, and each cleared", seed, told(got), said)
		}
		if left := newWatcher(t, Safety+rules, saved); len(left.Watch([]event.Event{{Type: event.Frame, Offset: 99}})) != 1 || len(left.Tubes) > 0 {
			t.Errorf("seed %d: %d tubes are never forgotten", seed, len(left.Tubes))
		}
	}
}

func TestARunOfVersion1GoesOnAsItBegan(t *testing.T) {
	type released struct {
		Motion  Motion
		Flagged map[int]float64
	}
	var saved bytes.Buffer
	if err := gob.NewEncoder(&saved).Encode(map[int]*released{1: {Flagged: map[int]float64{0: -1}}, 2: {Flagged: map[int]float64{0: 0}}}); err != nil {
		t.Fatal(err)
	}
	const rule = "rule a\nlocation own lane"
	again, _ := newWatcher(t, rule, saved.Bytes()).Save()
	events := film("m", 0, track{frames: "VVV|"}, track{frames: "          oV|"})
	if got := told(newWatcher(t, rule, again).Watch(events)); got != "a#2@12" {
		t.Errorf("got %q", got)
	}
}

func TestARunOfVersion2GoesOnAsItBegan(t *testing.T) {
	const rule = "rule a\nlocation own lane\nfor 0.3s"
	again, _ := newWatcher(t, rule, []byte(`{"Tubes":{},"Previous":0,"NeverClears":false}`)).Save()
	all := newWatcher(t, rule, again).Watch(film("m", 0, track{frames: "VVVoVVVV|"}))
	if got := told(all); got != "a#1@8 (5-8)@9" || all[7].Type != event.Violation || all[7].Severity != "" {
		t.Errorf("got %q, and %+v", got, all[7])
	}
}

func TestADamagedStateIsRefused(t *testing.T) {
	for _, saved := range []string{"damaged", `{"Tubes":null}`, `{"Tubes":{"1":null}}`, `{"Tubes":{"1":{"Stays":{},"Spells":{"0":{"Flagged":true}}}}}`} {
		if _, err := NewWatcher(nil, "front", []byte(saved)); err == nil {
			t.Errorf("%s was accepted", saved)
		}
	}
}

func TestWhatIsUnscored(t *testing.T) {
	scored := Scored{Labels: []string{"Ped", "XingFmLft"}, Ego: []string{"AV-Mov"}}
	for text, want := range map[string]string{
		"action crossing\nego moving":    "[] false",
		"agent pedestrian, cyclist":      "[Cyc (cyclist)] false",
		"from own lane":                  "[VehLane (own lane)] true",
		"ego overtaking":                 "[AV-Ovtak (overtaking)] true",
		"when ttc < 1 or ego_speed > 1":  "[ttc] false",
		"when headway < 1 and speed > 1": "[headway] true",
	} {
		if rule := newWatcher(t, "rule a\n"+text, nil).Check("front", scored)[0]; fmt.Sprint(rule.Unscored, rule.Blind) != want {
			t.Errorf("%q: got %+v, want %s", text, rule, want)
		}
	}
}
