package accuracy_test

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"testing"

	"roadstream/event"
	incidents "roadstream/internal/review/report"
	"roadstream/test/rig"
)

func TestARiderWhoIsHitIsACriticalIncident(t *testing.T) {
	const impact = 2.03 - 0.8
	clip := filepath.Join(t.TempDir(), "crash.mp4")
	rig.FFmpeg(t, "-ss", "0.8", "-t", "2", "-i", rig.Data(t, "crashes/dada_5_046.mp4"), "-crf", "12", "-preset", "ultrafast", clip)
	events := rig.Parse(t, rig.Run(t, "run", clip, "--safety", "--out", "-").Stdout.String())
	rig.Sound(t, events)
	if !slices.ContainsFunc(rig.OfType(events, event.Cleared), func(e *event.Event) bool {
		return e.Severity == event.Critical && e.Incident.Start < impact && e.Incident.End > impact-1 && e.Object.Approximate
	}) {
		t.Errorf("the incidents are %+v", rig.OfType(events, event.Cleared))
	}
	if said := rig.OfType(events, event.Camera); len(said) != 1 || said[0].Calibration.FOVBasis != event.Assumed {
		t.Errorf("the camera's events are %+v", said)
	}
}

func TestSoakIncidents(t *testing.T) {
	rig.Soak(t)
	t.Run("crashes", func(t *testing.T) {
		score := scoreOf(t, safely(t, "crashes", videosIn(t, "crashes")), rig.Data(t, "crashes/truth.csv"))
		atLeast(t, "crashes with an incident", float64(score.Found), 17)
		atLeast(t, "crashes with a serious one", float64(score.FoundSerious), 15)
	})
	for folder, most := range map[string]float64{"ordinary": 1, "streets/videos": 2} {
		t.Run(folder, func(t *testing.T) {
			events := safely(t, filepath.Base(folder), videosIn(t, folder))
			score := scoreOf(t, events, rig.File(t, "none.csv", "clip,impact\n"+events[0].Source+",\n")).Ordinary
			t.Logf("%d incidents in %.1f minutes", score.Incidents, 60*score.Hours)
			atMost(t, "serious incidents", float64(score.Serious), most)
		})
	}
}

func videosIn(t *testing.T, folder string) []string {
	paths, err := filepath.Glob(filepath.Join(rig.Data(t, folder), "*.mp4"))
	rig.Must(t, err)
	return paths
}

func safely(t *testing.T, name string, videos []string, flags ...string) []*event.Event {
	return eventsOf(t, name+"-safety", videos, rig.Command(append([]string{"run", "--safety"}, flags...)...))
}

func scoreOf(t *testing.T, events []*event.Event, truth string) (score incidents.Score) {
	var lines []byte
	for _, e := range events {
		line, err := json.Marshal(e)
		rig.Must(t, err)
		lines = append(append(lines, line...), '\n')
	}
	said := rig.Run(t, "incidents", rig.File(t, "events.jsonl", string(lines)), "--score", truth, "--json").Stdout.String()
	rig.Must(t, json.Unmarshal([]byte(said), &score))
	return score
}
