// Package queries_test asks questions of generated archives, and checks that the work grows only with the answer.
package queries_test

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"roadstream/event"
	"roadstream/internal/store/eventdb"
	"roadstream/internal/store/filter"
	"roadstream/test/rig"
)

const (
	fps          = 12
	drivesPerDay = 20
)

var firstDay = time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)

func sourceOf(number int) string { return fmt.Sprintf("van-%04d", number) }

// drive has cars in view, GPS, and one incident. Each begins an hour after the last, from a day's start.
func drive(number, frames, cars int) (events []*event.Event) {
	began := firstDay.AddDate(0, 0, number/drivesPerDay).Add(time.Duration(number%drivesPerDay) * time.Hour)
	add := func(frame int, e event.Event) {
		e.V, e.Source, e.Run, e.Seq = event.Version, sourceOf(number), fmt.Sprint("run", number), uint64(len(events)+1)
		e.Frame, e.Offset = frame, float64(frame-1)/fps
		e.Time = began.UnixMicro() + int64(e.Offset*1e6)
		e.Position = &event.Position{Lat: 50 + e.Offset/1e4, Lon: 8, Speed: 11}
		events = append(events, &e)
	}
	add(1, event.Event{Type: event.Status, State: event.Online, Setup: &event.Setup{
		Labels: []string{"Car"}, Watch: []event.WatchRule{{Name: "Near"}}, FPS: fps,
		Files: []event.File{{Path: "/card/" + sourceOf(number) + ".mp4", FirstFrame: 1, Duration: 1800, ID: fmt.Sprint(number)}},
	}})
	objects := make([]event.Object, cars)
	for i := range objects {
		objects[i] = event.Object{
			Tube: i + 1, Box: [4]float64{0.123456, 0.234567, 0.345678, 0.456789}, Score: 0.912345, Distance: 9.25, TTC: 6.5, Miss: 2.25,
			Labels: event.Labels{Agent: "Car", Actions: []string{"MovAway"}, Locations: []string{"VehLane"}},
			Scores: map[string]float64{"Car": 0.912345, "MovAway": 0.812345, "VehLane": 0.712345}, Flipped: []string{}, Broke: []string{},
		}
		add(1, event.Event{Type: event.Start, Object: &objects[i]})
	}
	add(1, event.Event{Type: event.Violation, Rule: "Near", Severity: event.High, Object: &objects[0]})
	for frame := 1; frame <= frames; frame++ {
		add(frame, event.Event{Type: event.Frame, Objects: objects, Ego: &event.Ego{Action: "AV-Mov", Score: 0.9, Speed: 11}})
	}
	whole := &event.Incident{End: float64(frames-1) / fps, Distance: 9.25}
	add(frames, event.Event{Type: event.Cleared, Rule: "Near", Severity: event.High, Object: &objects[0], Incident: whole})
	for i := range objects {
		add(frames, event.Event{Type: event.End, Object: &objects[i], FirstFrame: 1})
	}
	add(frames, event.Event{Type: event.Status, State: event.Finished})
	return events
}

// measured gives a drive the camera event of a run whose detector measures, in place of its violation.
func measured(events []*event.Event) []*event.Event {
	e := rig.OfType(events, event.Violation)[0]
	e.Type, e.Calibration = event.Camera, &event.Calibration{}
	return events
}

func archive(t testing.TB, drives int, eventsOf func(number int) []*event.Event) string {
	path := filepath.Join(t.TempDir(), "fleet.sqlite")
	db, err := eventdb.Open(path)
	rig.Must(t, err)
	for number := range drives {
		for _, e := range eventsOf(number) {
			rig.Must(t, db.Add(e))
		}
	}
	rig.Must(t, db.Close())
	return path
}

func momentOf(t testing.TB, at time.Time) *filter.Moment {
	var m filter.Moment
	rig.Must(t, m.UnmarshalText([]byte(at.Format(time.RFC3339))))
	return &m
}
