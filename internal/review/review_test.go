package review

import (
	"encoding/json"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"roadstream/event"
	"roadstream/internal/store/eventdb"
	"roadstream/test/rig"
)

var extensions = []string{".sqlite", ".jsonl", ".msgpack"}

func TestEveryKindOfFileGivesTheDrive(t *testing.T) {
	events := generate("a", 72*fps)
	lines := string(encode(t, ".jsonl", events))
	backwards := slices.Clone(events)
	slices.Reverse(backwards)
	sorted := "" // by key, as jq -S leaves them
	for line := range strings.Lines(lines) {
		var keys map[string]any
		rig.Must(t, json.Unmarshal([]byte(line), &keys))
		sorted += inJSON(keys) + "\n"
	}
	libraries := map[string]*Library{
		"a run":       running(t, slices.Concat(events[:100], events)),
		"repeated":    open(t, save(t, ".jsonl", slices.Concat(events, events[:200]))),
		"backwards":   open(t, save(t, ".msgpack", backwards)),
		"on Windows":  open(t, rig.File(t, "e.jsonl", "\ufeff"+strings.ReplaceAll(lines, "\n", "\r\n"))),
		"one list":    open(t, rig.File(t, "e.json", string(must(json.MarshalIndent(events, "", " "))))),
		"version 1":   open(t, asVersion1(t, save(t, ".sqlite", events))),
		"sorted keys": open(t, rig.File(t, "e.jsonl", sorted)),
	}
	for _, extension := range extensions {
		libraries[extension] = open(t, save(t, extension, events))
	}
	for name, l := range libraries {
		t.Run(name, func(t *testing.T) {
			drives := l.Drives()
			if d := drives[0]; len(drives) != 1 || len(l.Notes()) > 0 || d.State != event.Finished || *d.Time != began || d.Length != 71.916667 ||
				math.Abs(*d.Distance-719) > 1 || inJSON(d.Agents) != `{"Car":126,"Ped":18}` || d.Incidents != 2 || d.Gaps != 1 {
				t.Errorf("the drives are %s, with the notes %q", inJSON(drives), l.Notes())
			}
			timeline := must(l.Timeline(t.Context(), "a"))
			if i := timeline.Incidents[1]; i.Start != 65 || i.End != 66 || i.Distance != 7 || i.Object.Agent != "Ped" || i.Picture != "" {
				t.Errorf("the second incident is %s", inJSON(i))
			}
			if g := timeline.Gaps[0]; math.Abs(g.Start-11) > 1e-3 || g.End != 11.916667 || g.Lost != 12 {
				t.Errorf("the gap is %+v", g)
			}
			const ninth = `{"tube":9,"agent":"Ped","start":4,"end":7.916667,"spans":[{"start":4,"actions":["MovAway"],"locations":["VehLane"]},{"start":6,"actions":["Stop"],"locations":["VehLane"]}]}`
			if got := inJSON(timeline.Tubes[8]); len(timeline.Tubes) != 144 || got != ninth {
				t.Errorf("there are %d tubes, and the ninth is %s", len(timeline.Tubes), got)
			}
			if lines := must(l.Route("a")).Lines; len(lines) != 2 || lines[0][len(lines[0])-1][0] >= 20 || lines[1][0][0] < 30 || lines[1][0][0] > 33 {
				t.Errorf("the route is %v", lines)
			}
			for _, window := range [][2]float64{{0, 1}, {10.5, 12.5}, {33.3, 33.4}, {71, 99}, {80, 90}, {-5, 0}} {
				want := rig.Where(events, func(e *event.Event) bool {
					return e.Type == event.Frame && e.Offset >= window[0] && e.Offset < window[1]
				})
				if got := must(l.Frames("a", window[0], window[1])); len(got) != len(want) || len(got) > 0 && inJSON(got) != inJSON(want) {
					t.Errorf("in %v there are %d frames, want %d as they were saved", window, len(got), len(want))
				}
			}
			if _, err := l.Timeline(t.Context(), "b"); !errors.Is(err, ErrNoDrive) {
				t.Errorf("another drive gives %v", err)
			}
		})
	}
}

func TestPagesReachEveryMatch(t *testing.T) {
	events := slices.Concat(generate("a", 100*fps), generate("b", 100*fps))
	want := rig.Where(events, func(e *event.Event) bool { return e.Type != event.Frame })
	for _, l := range []*Library{running(t, events), open(t, save(t, ".sqlite", events)), open(t, save(t, ".jsonl", events))} {
		for _, newest := range []bool{false, true} {
			var got []*event.Event
			for q := (Query{Newest: newest, Limit: 77}); len(got) == 0 || q.After != 0; {
				page := must(l.Search(t.Context(), q))
				for _, match := range page.Matches {
					got = append(got, match.Event)
				}
				if q.After = page.Next; page.Total != len(want) {
					t.Fatalf("the total is %d, want %d", page.Total, len(want))
				}
			}
			if newest {
				slices.Reverse(got)
			}
			if len(want) < 1000 || inJSON(got) != inJSON(want) {
				t.Errorf("the pages have %d events, want %d in order", len(got), len(want))
			}
		}
	}
}

func TestSearchAsPeopleType(t *testing.T) {
	events := generate("a", 13*fps)
	events[1].Object = &event.Object{Tube: 1, Labels: event.Labels{Agent: "TL", Actions: []string{"Red"}}, Flipped: []string{"Red"}}
	l := running(t, events)
	for query, want := range map[Query]int{
		{Text: "red"}: 1, {Text: "Traffic, LIGHT"}: 1, {Text: "appeared"}: 32, {Text: "ped appeared"}: 3, {Text: "car ended"}: 21,
		{Text: "#1"}: 3, {Text: "tube 9 stopped"}: 3, {Text: "frame 61"}: 1, {Text: "frame 6"}: 1, {Text: "0:03"}: 8, {Text: "0:06.0 too close"}: 1,
		{Text: "0:00:05"}: 1, {Text: "0:03.8"}: 0, {Text: "gap damaged"}: 1, {Text: "front finished"}: 1, {Text: "rear"}: 0, {Text: "<b>\xff"}: 1,
		{Kind: "violation"}: 1, {Kind: "corrected"}: 1, {Kind: "start", From: 8}: 16, {Source: "fr"}: 0,
	} {
		query.Limit = 1
		if got := must(l.Search(t.Context(), query)).Total; got != want {
			t.Errorf("%+v matches %d, want %d", query, got, want)
		}
	}
}

func TestDamageIsNotedAndTheRestIsShown(t *testing.T) {
	events := generate("a", 4*fps)
	lines := slices.Collect(strings.Lines(string(encode(t, ".jsonl", events))))
	with := func(line string) string {
		return strings.Join(slices.Concat(lines[:12], []string{line}, lines[13:]), "")
	}
	whole, packed := with(lines[12]), encode(t, ".msgpack", events)
	for name, c := range map[string]struct {
		content string
		frames  int
	}{
		"cut.jsonl":      {whole[:len(whole)-20], 48},
		"cut.msgpack":    {string(packed[:len(packed)-20]), 48},
		"torn.jsonl":     {with(lines[12][:500]), 46},
		"zeroed.jsonl":   {with(lines[12][:400] + "\x00\x00" + lines[12][402:]), 47},
		"nonsense.jsonl": {with("hello\n"), 47},
	} {
		l := open(t, rig.File(t, name, c.content))
		if frames := must(l.Frames("a", 0, 60)); len(frames) != c.frames || len(l.Notes()) != 1 {
			t.Errorf("%s has %d frames and the notes %q", name, len(frames), l.Notes())
		}
		if state := l.Drives()[0].State; (state == "unfinished") != strings.HasPrefix(name, "cut") {
			t.Errorf("%s is %s", name, state)
		}
	}
	for name, content := range map[string]string{"a.jsonl": "hello\n", "b.jsonl": `{"v":1,"ty`, "a.sqlite": "hello, and not a database", "a.mp4": "\x00\x00\x00\x18ftypmp42"} {
		if _, err := Open(t.Context(), rig.File(t, name, content)); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s gives %v", name, err)
		}
	}
}

func TestAFileIsLeftAloneAndCanGrow(t *testing.T) {
	for _, extension := range extensions {
		path := save(t, extension, generate("monday", 2*fps))
		before := rig.Content(path)
		file := must(Follow(t.Context(), path))
		file.Use(func(l *Library) { must(l.Search(t.Context(), Query{Limit: 10})) })
		if beside := must(os.ReadDir(filepath.Dir(path))); rig.Content(path) != before || len(beside) != 1 {
			t.Errorf("reviewing changed %s, or made %v", path, beside)
		}
		appendTo(t, path, generate("tuesday", 3*fps))
		file.Refresh(t.Context())
		file.Use(func(l *Library) {
			if len(l.Drives()) != 2 || len(must(l.Frames("tuesday", 0, 60))) != 3*fps {
				t.Errorf("once %s has grown, its drives are %s", path, inJSON(l.Drives()))
			}
		})
		if beside := must(os.ReadDir(filepath.Dir(path))); len(beside) != 1 {
			t.Errorf("the writer had to leave %v", beside)
		}
		rig.Must(t, os.Remove(path))
		file.notBefore = time.Time{}
		file.Refresh(t.Context())
		file.Use(func(l *Library) {
			if len(l.Drives()) != 2 || len(l.Notes()) != 1 {
				t.Errorf("once %s has gone, the notes are %q", path, l.Notes())
			}
		})
		rig.Must(t, file.Close())
	}
}

func TestAReplacedFileGivesNoOtherRunsEvents(t *testing.T) {
	path := save(t, ".sqlite", generate("a", fps))
	l := open(t, path)
	must(l.Timeline(t.Context(), "a"))
	db := must(eventdb.Open(path))
	rig.Must(t, db.Clear(), db.Close())
	appendTo(t, path, generate("b", fps))
	if _, err := l.Search(t.Context(), Query{Drive: "a", Limit: 5}); !errors.Is(err, errChanged) || len(must(l.Frames("a", 0, 1))) > 0 {
		t.Errorf("got %v", err)
	}
}

func TestTwoSourcesWithOneRunStayApart(t *testing.T) {
	front, rear := generate("a", fps), generate("a", 2*fps)
	for _, e := range rear {
		e.Source = "rear"
	}
	l := open(t, save(t, ".jsonl", slices.Concat(front, rear)))
	for i, d := range l.Drives() {
		if frames := must(l.Frames(d.ID, 0, 9)); len(frames) != (i+1)*fps || frames[0].Source != d.Source {
			t.Errorf("%s has %d frames", d.Source, len(frames))
		}
	}
}

func TestALongRunForgetsBoxesAndKeepsIncidents(t *testing.T) {
	l := must(newTemporary(400_000))
	l.running = true
	defer l.Close()
	for i, e := range generate("a", 100*fps) {
		if l.Add(e); i%50 == 0 { // all that is in the index can be read
			must(l.Frames("a", 0, 100))
			must(l.Search(t.Context(), Query{Limit: 5}))
		}
	}
	frames := must(l.Frames("a", 0, 100))
	if len(frames) < 100 || frames[0].Offset < 50 || len(l.Notes()) != 1 {
		t.Errorf("it keeps %d frames, with the notes %q", len(frames), l.Notes())
	}
	if found := must(l.Search(t.Context(), Query{Kind: "violation", Limit: 5})); found.Total != 2 {
		t.Errorf("%d violations are left, want both", found.Total)
	}
}

func TestAParkedCarGoesNowhere(t *testing.T) {
	var d drive
	for i := range 10_000 {
		d.frames = append(d.frames, frameEntry{lat: 50 + 2*math.Sin(float64(i))/metresNorth, lon: 180 - 360*float64(i%2), hasFix: true})
	}
	if metres := *d.distance(); metres > 4 {
		t.Errorf("it went %v m", metres)
	}
}

func TestHolesAndOutagesAreGaps(t *testing.T) {
	events := generate("a", 10*fps)
	events[0].Setup.Files = []event.File{{Duration: 2}, {Offset: 2.04, Duration: 2}, {Offset: 6, Duration: 4}}
	for _, e := range rig.OfType(events, event.Frame) {
		if state, changes := map[float64]event.State{7: event.Offline, 9: event.Online}[e.Offset]; changes {
			e.Type, e.State = event.Status, state
		}
	}
	if gaps := must(running(t, events).Timeline(t.Context(), "a")).Gaps; len(gaps) != 2 || gaps[0].Start != 4.04 || gaps[0].End != 6 || gaps[1].Start != 7 || gaps[1].End != 9 {
		t.Errorf("the gaps are %+v", gaps)
	}
}

func FuzzQuery(f *testing.F) {
	l := running(f, generate("a", fps))
	all := must(l.Search(f.Context(), Query{Limit: 1})).Total
	f.Add("car #3 frame 1 0:00.0")
	f.Fuzz(func(t *testing.T, text string) {
		if page := must(l.Search(t.Context(), Query{Text: text, Limit: 3})); page.Total > all || len(page.Matches) != min(page.Total, 3) {
			t.Errorf("%q gives %d of %d", text, len(page.Matches), page.Total)
		}
	})
}
