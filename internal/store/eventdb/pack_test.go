package eventdb

import (
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"roadstream/event"
	"roadstream/rules"
)

var newYear = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// drive generates a finished run of 12 frames a second, with GPS and six agents. An incident of one second begins at
// each of some frames.
func drive(run string, began time.Time, frames int, incidents ...int) (events []*event.Event) {
	random := rand.New(rand.NewPCG(1, uint64(frames)))
	share := func() float64 { return math.Round(random.Float64()*1e6) / 1e6 }
	frame := 1
	add := func(e event.Event) {
		e.V, e.Source, e.Run, e.Seq, e.Frame = 1, "van/"+run, run, uint64(len(events)+1), frame
		e.Offset = math.Round(float64(frame-1)/12*1e6) / 1e6
		if !began.IsZero() {
			e.Time = began.UnixMicro() + int64(math.Round(e.Offset*1e6))
		}
		e.Position = &event.Position{Lat: float64(515000000+70*frame) / 1e7, Lon: -0.1234567, Speed: 9.34, Heading: 1.5}
		events = append(events, &e)
	}
	agent := func(tube int) event.Object {
		return event.Object{
			Tube: tube, Box: [4]float64{share(), share(), share(), share()}, Score: share(), Distance: 12.34,
			Labels: event.Labels{Agent: "Car", Actions: []string{"Stop"}, Locations: []string{}},
			Scores: map[string]float64{"Car": share(), "Stop": share()}, Flipped: []string{}, Broke: []string{},
		}
	}
	add(event.Event{Type: event.Status, State: event.Online, Setup: &event.Setup{Model: "m", Labels: []string{"Car"}}})
	for ; frame <= frames; frame++ {
		first := frame/12 + 1
		if frame%12 == 1 {
			add(event.Event{Type: event.Start, Object: new(agent(first))})
		}
		var objects []event.Object
		for tube := first; tube < first+6; tube++ {
			objects = append(objects, agent(tube))
		}
		add(event.Event{Type: event.Frame, Objects: objects, Ego: &event.Ego{Action: "AV-Mov", Score: share()}})
		if slices.Contains(incidents, frame) {
			add(event.Event{Type: event.Alert, Rule: "Jolt", Severity: event.High})
		} else if slices.Contains(incidents, frame-12) {
			span := &event.Incident{Start: float64(frame-13) / 12, End: float64(frame-1) / 12}
			add(event.Event{Type: event.AlertCleared, Rule: "Jolt", Severity: event.High, Incident: span})
		}
	}
	add(event.Event{Type: event.Status, State: event.Finished})
	return events
}

func stored(t testing.TB, events []*event.Event) (path string) {
	path = filepath.Join(t.TempDir(), "e.sqlite")
	d, err := Open(path)
	must(t, err)
	for _, e := range events {
		must(t, d.Add(e))
	}
	must(t, d.Close())
	return path
}

// storedAsVersion2 fills the tables events and runs as the last release did.
func storedAsVersion2(t testing.TB, events []*event.Event) (path string) {
	path = filepath.Join(t.TempDir(), "e.sqlite")
	db, err := sql.Open("sqlite", path)
	must(t, err)
	tx, err := db.Begin()
	must(t, err)
	_, err = tx.Exec(fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = 2;", applicationID) + schema(1) + schema(2))
	must(t, err)
	for _, e := range events {
		_, err := tx.Exec("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, nullif(?, 0), ?, ?)", eventColumns(nil, e.Run, e, inJSON(e))...)
		must(t, err)
	}
	_, err = tx.Exec("INSERT INTO runs (run, source) SELECT run, source FROM events GROUP BY run ORDER BY min(id)")
	must(t, err, tx.Commit(), db.Close())
	return path
}

func lines(events []*event.Event) string {
	var text strings.Builder
	for _, e := range events {
		text.WriteString(inJSON(e) + "\n")
	}
	return text.String()
}

func readAll(t testing.TB, path string) (events []*event.Event) {
	t.Helper()
	for e, err := range Read(path) {
		must(t, err)
		events = append(events, e)
	}
	return events
}

// value runs a script as a user's own program would, and returns the one value that it gives, if any.
func value(t testing.TB, path, script string) (text string) {
	t.Helper()
	db, err := sql.Open("sqlite", path)
	must(t, err)
	defer db.Close()
	if strings.HasPrefix(script, "SELECT") {
		must(t, db.QueryRow(script).Scan(&text))
	} else {
		_, err = db.Exec(script)
		must(t, err)
	}
	return text
}

func sizeOf(t testing.TB, path string) int64 {
	info, err := os.Stat(path)
	must(t, err)
	return info.Size()
}

func hostileEvents() (events []*event.Event) {
	random := rand.New(rand.NewPCG(2, 3))
	pieces := slices.Concat(phrases, escapes, rules.EgoActions(), []string{
		"A", "B", "C", "C0", "F", "F0", "F00", "ab", "7", "'", "%s", "\x01", "\n", "é", "\u2028", "🚗", "{", `"position":{`,
	})
	text := func() (made string) {
		for range 1 + random.IntN(3) {
			made += pieces[random.IntN(len(pieces))]
		}
		return made
	}
	numbers := []float64{0, 1, -0.5, 1e-7, 1e21, 0.000001, 123456.789}
	for _, e := range drive("r", newYear, 300, 20) {
		switch o := e.Objects; random.IntN(8) {
		case 0:
			e.Source = text()
		case 1:
			e.Run = text()
		case 2:
			e.Rule, e.Detail = text(), text()
		case 3:
			e.Position, e.Time, e.Locked = nil, 0, true
		case 4:
			e.Ego = &event.Ego{Action: "AV-" + text(), Acceleration: numbers[random.IntN(len(numbers))]}
		case 5:
			e.Position = &event.Position{Lat: -0.25, Lon: float64(random.IntN(3)), Speed: 0.5}
		case 6:
			if len(o) > 0 {
				o[0].Agent, o[1].Box[0] = text(), numbers[random.IntN(len(numbers))]
			}
		}
		events = append(events, e)
	}
	return events
}

func TestEveryReaderGivesTheEventsThatWereWritten(t *testing.T) {
	events := hostileEvents()
	want := lines(events)
	for name, path := range map[string]string{"new": stored(t, events), "migrated": storedAsVersion2(t, events)} {
		d, err := Open(path)
		must(t, err, d.Close())
		if value(t, path, `SELECT sum(typeof(packed) = 'blob') BETWEEN 100 AND count(*) - 50 FROM event_rows`) != "1" {
			t.Errorf("%s: the events are not a mix of packed and plain", name)
		}
		if lines(readAll(t, path)) != want {
			t.Errorf("%s: Read gives other events", name)
		}
		if value(t, path, `SELECT group_concat(json || char(10), '' ORDER BY id) FROM events`) != want {
			t.Errorf("%s: SQL gives other events", name)
		}
		const positions = `SELECT (SELECT group_concat(json_object('lat', lat, 'lon', lon, 'speed', speed, 'heading', heading))
			FROM positions) = (SELECT group_concat(json -> 'position') FROM events WHERE type = 'frame')`
		if value(t, path, positions) != "1" {
			t.Errorf("%s: positions differs from the events", name)
		}
		t.Run(name+" in sqlite3", func(t *testing.T) {
			if _, err := exec.LookPath("sqlite3"); err != nil {
				t.Skip(err)
			}
			got, err := exec.Command("sqlite3", path, "SELECT json FROM events ORDER BY id; PRAGMA integrity_check").Output()
			if err != nil || string(got) != want+"ok\n" {
				t.Errorf("it gives other events: %v", err)
			}
		})
	}
}

func TestEveryLabelAndAnyPrintableSourceIsPacked(t *testing.T) {
	e := drive("r", newYear, 1)[2]
	e.Source, e.Locked, e.Ego.Acceleration, e.Ego.Jolt = `B&Q's "van" <é>\1`, true, -1.5, 0.01
	for label := range rules.NumLabels {
		name, o := rules.Name(label), &e.Objects[0]
		o.Agent, o.Actions, o.Locations, o.Flipped = name, []string{name, name}, []string{name}, []string{name}
		o.Broke, o.Scores[name] = []string{"not " + name + " " + name, name}, float64(label%2)
		e.Ego.Action = rules.EgoActions()[label%len(rules.EgoActions())]
		if packed := pack(e, inJSON(e)); packed == any(inJSON(e)) {
			t.Errorf("%s is not packed", packed)
		}
	}
}

// Stored databases hold their own copy of the phrases, and the program must agree with every one.
func TestThePackingOfVersion3NeverChanges(t *testing.T) {
	if got := fmt.Sprintf("%.8x", sha256.Sum256([]byte(unpackingColumns()))); got != "19218292ed4047b6" {
		t.Errorf("its digest is now %s", got)
	}
}

var measured = flag.String("events", "", "measure the events of this .jsonl `file`, in place of generated ones")

// BenchmarkSize repeats some events as one drive of ten minutes, with a clock and GPS.
func BenchmarkSize(b *testing.B) {
	for _, minutes := range []float64{10, 100} {
		b.Run(fmt.Sprint(minutes, " minutes"), func(b *testing.B) { measureSize(b, 60*minutes) })
	}
}

func measureSize(b *testing.B, length float64) {
	sample := drive("r", newYear, 600)
	if *measured != "" {
		file, err := os.Open(*measured)
		must(b, err)
		defer file.Close()
		sample = nil
		for e, err := range event.Read(file) {
			must(b, err)
			sample = append(sample, e)
		}
	}
	var events []*event.Event
	for seconds, last := 0.0, 0.0; seconds < length; {
		var e event.Event
		must(b, json.Unmarshal([]byte(inJSON(sample[len(events)%len(sample)])), &e))
		if e.Type == event.Frame {
			seconds, last = seconds+max(e.Offset-last, 0), e.Offset
		}
		e.Source, e.Run, e.Seq = "van-07/2026-01-01T08-30-00", "dtcputeknwvyosfg", uint64(len(events)+1)
		e.Frame, e.Offset = int(seconds*30)+1, math.Round(seconds*1e6)/1e6
		e.Time = newYear.UnixMicro() + int64(e.Offset*1e6)
		e.Position = &event.Position{Lat: float64(515000001+31*e.Frame) / 1e7, Lon: -0.1234567, Speed: 10.34, Heading: 181.5}
		events = append(events, &e)
	}
	for b.Loop() {
		hourly := 3600 / length / 1e6
		now, before := float64(sizeOf(b, stored(b, events))), float64(sizeOf(b, storedAsVersion2(b, events)))
		b.ReportMetric(now*hourly, "MB/hour")
		b.ReportMetric(before*hourly, "version-2-MB/hour")
		b.ReportMetric(float64(len(lines(events)))*hourly, "jsonl-MB/hour")
		b.ReportMetric(now/before, "of-version-2")
	}
}

// BenchmarkRead compares the time to read packed events with that for plain ones, in the program and in SQL.
func BenchmarkRead(b *testing.B) {
	events := drive("r", newYear, 600*12)
	packed, plain := stored(b, events), storedAsVersion2(b, events)
	for name, read := range map[string]func(path string){
		"program":   func(path string) { readAll(b, path) },
		"json":      func(path string) { value(b, path, "SELECT sum(json_array_length(json, '$.objects')) FROM events") },
		"positions": func(path string) { value(b, path, "SELECT sum(lat + lon) FROM positions") },
	} {
		b.Run(name, func(b *testing.B) {
			timed := func(path string) float64 { began := time.Now(); read(path); return time.Since(began).Seconds() }
			var now, before float64
			for b.Loop() {
				now, before = now+timed(packed), before+timed(plain)
			}
			b.ReportMetric(now/before, "of-version-2")
			b.ReportMetric(now/float64(b.N*len(events))*1e6, "µs/event")
		})
	}
}
