package review

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"roadstream/event"
	"roadstream/internal/store/eventdb"
	"roadstream/test/rig"
)

const (
	fps         = 12
	speed       = 10 // metres a second, due north
	began       = int64(1772357400e6)
	tubeFrames  = 48 // each of the eight tubes in view lasts this long, and changes once
	metresNorth = 6371008.8 * math.Pi / 180
)

// generate makes a drive with eight boxes in each frame, and an incident from 5 to 6 s into each minute.
// The fix is lost from 20 to 30 s, and frames 133 to 144 (11 to 12 s) are a gap.
func generate(run string, frames int) (events []*event.Event) {
	random := rand.New(rand.NewPCG(1, uint64(frames)))
	score := func() float64 { return math.Round(random.Float64()*1e6) / 1e6 }
	frame := 0
	add := func(e event.Event) {
		e.V, e.Source, e.Run, e.Seq, e.Frame = 1, "front", run, uint64(len(events)+1), frame
		e.Offset = math.Round(float64(max(frame-1, 0))/fps*1e6) / 1e6
		e.Time = began + int64(math.Round(e.Offset*1e6))
		if e.Offset < 20 || e.Offset >= 30 {
			e.Position = &event.Position{Lat: math.Round((50+e.Offset*speed/metresNorth)*1e7) / 1e7, Lon: 8, Speed: speed}
		}
		events = append(events, &e)
	}
	add(event.Event{Type: event.Status, State: event.Online, Setup: &event.Setup{Model: "none", Labels: []string{}, Threshold: 0.5, FPS: fps}})
	for frame = 1; frame <= frames; frame++ {
		objects := make([]event.Object, 8)
		age := (frame - 1) % tubeFrames
		for i := range objects {
			labels := event.Labels{Agent: []string{"Ped", "Car"}[min(i, 1)], Actions: []string{"MovAway"}, Locations: []string{"VehLane"}}
			if age >= tubeFrames/2 {
				labels.Actions = []string{"Stop"}
			}
			objects[i] = event.Object{
				Tube: (frame-1)/tubeFrames*8 + i + 1, Box: [4]float64{score(), score(), score(), score()}, Score: score(), Labels: labels, Distance: 12.5,
				Scores: map[string]float64{labels.Agent: score(), labels.Actions[0]: score(), "VehLane": score()}, Flipped: []string{}, Broke: []string{},
			}
			if kind, changes := map[int]event.Type{0: event.Start, tubeFrames / 2: event.Update, tubeFrames - 1: event.End}[age]; changes {
				add(event.Event{Type: kind, Object: &objects[i]})
			}
		}
		switch {
		case frame == 144:
			add(event.Event{Type: event.Status, State: event.Gap, FirstFrame: 133, Lost: 12, Detail: "damaged"})
		case frame < 133 || frame > 144:
			add(event.Event{Type: event.Frame, Objects: objects})
		}
		switch (frame - 1) % (60 * fps) {
		case 5 * fps:
			add(event.Event{Type: event.Violation, Rule: "Too close", Object: &objects[0]})
		case 6 * fps:
			end := float64(frame-1) / fps
			add(event.Event{Type: event.Cleared, Rule: "Too close", Object: &objects[0], Incident: &event.Incident{Start: end - 1, End: end, Distance: 7}})
		}
	}
	frame = frames
	add(event.Event{Type: event.Status, State: event.Finished})
	return events
}

func encode(t testing.TB, extension string, events []*event.Event) []byte {
	var content bytes.Buffer
	for _, e := range events {
		if extension == ".jsonl" {
			rig.Must(t, json.NewEncoder(&content).Encode(e))
			continue
		}
		message, err := event.Marshal(e)
		rig.Must(t, err)
		content.Write(message)
	}
	return content.Bytes()
}

// appendTo adds events to a file of any kind.
func appendTo(t testing.TB, path string, events []*event.Event) {
	if filepath.Ext(path) != ".sqlite" {
		rig.Must(t, os.WriteFile(path, append([]byte(rig.Content(path)), encode(t, filepath.Ext(path), events)...), 0o666))
		return
	}
	db, err := eventdb.Open(path)
	rig.Must(t, err)
	for _, e := range events {
		rig.Must(t, db.Add(e))
	}
	rig.Must(t, db.Close())
}

func save(t testing.TB, extension string, events []*event.Event) string {
	path := filepath.Join(t.TempDir(), "events"+extension)
	appendTo(t, path, events)
	return path
}

// asVersion1 takes from a database the indexes and views that later versions added.
func asVersion1(t testing.TB, path string) string {
	db := must(sql.Open("sqlite", path))
	var drop string
	rig.Must(t, db.QueryRow(`SELECT group_concat('DROP ' || type || ' ' || name, ';') FROM sqlite_schema WHERE type = 'view' OR name IN ('events_by_type', 'incident_rows')`).Scan(&drop))
	must(db.Exec("CREATE TABLE plain AS SELECT * FROM events;" + drop + `; DROP TABLE event_rows;
		CREATE TABLE events (id INTEGER PRIMARY KEY, run, seq, source, type, frame, seconds, time, tube, json, UNIQUE (run, seq));
		INSERT INTO events SELECT * FROM plain; DROP TABLE plain; PRAGMA user_version = 1`))
	rig.Must(t, db.Close())
	return path
}

func open(t testing.TB, path string) *Library {
	l, err := Open(t.Context(), path)
	rig.Must(t, err)
	t.Cleanup(func() { _ = l.Close() })
	return l
}

func running(t testing.TB, events []*event.Event) *Library {
	l := must(New(""))
	t.Cleanup(func() { _ = l.Close() })
	for _, e := range events {
		l.Add(e)
	}
	return l
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func inJSON(value any) string { return string(must(json.Marshal(value))) }
