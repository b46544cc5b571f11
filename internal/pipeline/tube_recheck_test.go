package pipeline

import (
	"encoding/json"
	"iter"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"roadstream/correct"
	"roadstream/event"
	"roadstream/internal/clip/wire"
	"roadstream/internal/logic/labelset"
	"roadstream/internal/perception/estimate"
	"roadstream/internal/review/recheck"
	"roadstream/internal/store/eventdb"
	"roadstream/internal/store/eventfile"
	"roadstream/internal/watch"
	"roadstream/rules"
	"roadstream/test/rig"
)

// The first rule's bound is the very height of some boxes, so that their last decimal decides it.
const pictureRules = `
rule Tall
  when height > 0.3
  clear after 1s

rule Quick on the left
  when x < 0.45 and speed > 0.02
  for 0.3s

rule Near
  agent vehicle
  when distance < 30 or headway < 3

rule Unscored
  action overtaking
  ego AV-TurLft, AV-MovRht
`

// filmDrive makes 20 s of clips with a pause, damage, a lost clip, darkness, a locked file, and braking by GPS.
func filmDrive(t *testing.T, seed uint64, camera wire.Camera, hasGPS bool) []*wire.Clip {
	random := rand.New(rand.NewPCG(seed, 1))
	detector := wire.Detector{Name: "test", Labels: []string{"Ped", "Car"}, Ego: estimate.EgoActions(camera), Distances: true}
	for _, label := range estimate.Labels(camera, true) {
		detector.Labels = append(detector.Labels, rules.Name(label))
	}
	at := func(number int) wire.Moment {
		m := wire.Moment{Number: number, Offset: float64(number-1) / 12}
		if m.Time = 1772357400e6 + int64(m.Offset*1e6); hasGPS && number%100 > 5 {
			m.Position = &event.Position{Lat: 50 + m.Offset/1e4, Lon: 8, Speed: min(max(20-8*(m.Offset-2), 3), 20)}
		}
		return m
	}
	box := func(number, agent int) wire.Box {
		x := 0.1 + 0.25*float32(agent) + float32(number%60)/400 + random.Float32()/200
		height := []float32{0.3, 0.3, 0.29, 0.31, 0.5}[(number/20+agent)%5]
		y := 0.3 + random.Float32()/100
		b := wire.Box{Corners: [4]float32{x, y, x + 0.12, y + height}, Agentness: 0.9}
		b.Scores = slices.Repeat([]float32{float32(math.NaN())}, rules.NumLabels)
		for i, name := range []string{"Ped", "Car"} {
			b.Scores[labelset.MustIndex(name)] = []float32{0.9, 0.1}[(agent+i)%2]
		}
		b.Sighting = &wire.Sighting{Box: [4]float32{x - 0.5, 0.1 - height/2, x - 0.38, 0.1}, Share: 1, OnRoad: 1}
		return b
	}
	clips := []*wire.Clip{wire.Marker(event.Online, "")}
	clips[0].Footage = &wire.Footage{Bars: camera.Bars}
	for first := 1; first < 240; first += 6 {
		clip := &wire.Clip{}
		switch first {
		case 61, 121:
			continue
		case 67:
			clip.Shed = &wire.Gap{First: 61, Last: at(66), Unrecorded: true}
		case 127:
			clip.Shed = &wire.Gap{First: 121, Last: at(126), Frames: 6}
		case 91:
			clip.Lost, clip.Cause = "a worker failed", event.WorkerFailed
		}
		for number := first; number < first+6; number++ {
			view := &wire.View{Share: 1, Width: 1, Height: 0.56, Followed: true, Parallax: 0.2}
			frame := wire.Frame{At: at(number), View: view, Locked: number > 100 && number < 140}
			for agent := range 3 {
				if number > 160 && number < 210 {
					frame.Blind = event.Obscured
				} else if random.IntN(8) > 0 {
					frame.Seen.Boxes = append(frame.Seen.Boxes, box(number, agent))
				}
			}
			clip.Frames = append(clip.Frames, frame)
		}
		clips = append(clips, clip)
	}
	clips = append(clips, wire.Marker(event.Finished, ""))
	corrector, err := NewCorrector(t.Context(), correct.Options{Rules: rules.Default(), Threshold: 0.5})
	rig.Must(t, err)
	for i, clip := range clips {
		clip.Number, clip.Camera, clip.Detector = i, camera, detector
		corrector.Stamp(clip)
		rig.Must(t, corrector.Process(clip))
	}
	return clips
}

func sequence(t *testing.T, clips []*wire.Clip, rules string) (all []*event.Event) {
	s, err := newSequencer("front", false, snapshot{Progress: progress{Run: "r"}, Watch: rules}, DefaultLinking)
	rig.Must(t, err)
	for _, clip := range clips {
		events, err := s.apply(t.Context(), clip)
		rig.Must(t, err)
		for i := range events {
			all = append(all, &events[i])
		}
	}
	return all
}

// stored writes events to a file of each kind.
func stored(t *testing.T, events []*event.Event) (database, lines, packed string) {
	stem := filepath.Join(t.TempDir(), "events")
	db, err := eventdb.Open(stem + ".sqlite")
	rig.Must(t, err)
	var text, messages []byte
	for _, e := range events {
		line, lineErr := json.Marshal(e)
		message, err := event.Marshal(e)
		rig.Must(t, lineErr, err, db.Add(e))
		text, messages = append(append(text, line...), '\n'), append(messages, message...)
	}
	rig.Must(t, db.Close(), os.WriteFile(stem+".jsonl", text, 0o666), os.WriteFile(stem+".msgpack", messages, 0o666))
	return stem + ".sqlite", stem + ".jsonl", stem + ".msgpack"
}

func collect(t *testing.T, events iter.Seq2[*event.Event, error]) (all []*event.Event) {
	for e, err := range events {
		rig.Must(t, err)
		all = append(all, e)
	}
	return all
}

func TestAStoredDriveGivesTheIncidentsOfANewRun(t *testing.T) {
	wanted, err := watch.Load(rig.File(t, "rules.txt", pictureRules), true)
	rig.Must(t, err)
	fired := map[string]bool{}
	for seed, c := range []struct {
		bars     wire.Bars
		hasGPS   bool
		oldRules string
	}{
		{wire.Bars{}, true, ""},
		{wire.Bars{Side: 1. / 7}, true, watch.Safety},
		{wire.Bars{Side: 0.03, Top: 2. / 9}, false, "rule Any\n when x > 0\n"},
	} {
		film := func() []*wire.Clip { // afresh, as the sequencer revises the boxes
			return filmDrive(t, uint64(seed), wire.Camera{Mount: wire.Forward, Framing: wire.Framing{Bars: c.bars}}, c.hasGPS)
		}
		fresh, _, _ := stored(t, sequence(t, film(), wanted.Text))
		want := collect(t, eventfile.Read(fresh))
		for _, e := range want {
			fired[e.Rule], fired[string(e.Type)], fired[string(e.State)] = true, true, true
		}
		database, lines, packed := stored(t, sequence(t, film(), c.oldRules))
		for _, path := range []string{database, lines, packed} {
			checker := recheck.Checker{Rules: wanted}
			rig.Same(t, collect(t, checker.Check(eventfile.Read(path)))[1:], want[1:])
		}
		rig.Must(t, recheck.Store(t.Context(), database, eventdb.Scope{}, wanted))
		rig.Same(t, collect(t, eventfile.Read(database)), want)
	}
	for _, met := range []string{"Tall", "Quick on the left", "Near", "Hard braking", "The camera locked this file", "blind", "gap"} {
		if !fired[met] {
			t.Errorf("no drive had %q", met)
		}
	}
}
