package accuracy_test

import (
	"cmp"
	"encoding/csv"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"roadstream/event"
	"roadstream/test/rig"
)

// drawnScene is the truth of a generated video, frame by frame.
type drawnScene struct {
	Rule              string // that must fire, if any
	Distance, Closing []float64
}

func TestSoakDrawnScenes(t *testing.T) {
	rig.Soak(t)
	t.Run("whole", func(t *testing.T) { scoreScenes(t, safely(t, "scenes", videosIn(t, "scenes"))) })
	t.Run("narrow", func(t *testing.T) {
		folder := t.TempDir()
		var cropped []string
		for _, video := range videosIn(t, "scenes") {
			to, track := filepath.Join(folder, filepath.Base(video)), func(path string) string { return strings.TrimSuffix(path, "mp4") + "gpx" }
			rig.FFmpeg(t, "-i", video, "-vf", "crop=iw*0.6:ih*0.6,scale=896:504", "-map_metadata", "0", "-crf", "14", "-preset", "ultrafast", to)
			rig.Must(t, os.WriteFile(track(to), []byte(rig.Content(track(video))), 0o600))
			cropped = append(cropped, to)
		}
		scoreScenes(t, safely(t, "narrow", cropped))
	})
}

func scoreScenes(t *testing.T, events []*event.Event) {
	var ratios []float64
	var holding, closing int
	frames := bySource(events)
	for name, truth := range readJSON[map[string]drawnScene](t, "scenes/truth.json") {
		var fired []string
		for _, e := range events {
			if e.Source == name && e.Incident != nil {
				fired = append(fired, e.Rule)
			}
		}
		if t.Logf("%s: %q", name, fired); truth.Rule == "" && len(fired) > 0 || truth.Rule != "" && !slices.Contains(fired, truth.Rule) {
			t.Errorf("%s should give %q", name, truth.Rule)
		}
		for _, e := range frames.of(t, name) {
			if len(e.Objects) == 0 {
				continue
			}
			car := slices.MaxFunc(e.Objects, func(a, b event.Object) int { return cmp.Compare(a.Score, b.Score) })
			ratios = append(ratios, car.Distance/truth.Distance[e.Frame-1])
			if truth.Closing[e.Frame-1] <= 0 {
				if holding++; car.TTC > 0 && car.TTC < 10 {
					closing++
				}
			}
		}
	}
	atMost(t, "the median error of distance", medianError(ratios, 1), 0.08)
	atMost(t, "the share of frames in which a held gap has a ttc under 10 s", share(closing, holding), 0.02)
}

func TestSoakRollingUpToAQueue(t *testing.T) {
	rig.Soak(t)
	truth, err := csv.NewReader(strings.NewReader(rig.Content(rig.Data(t, "closing/truth.csv")))).ReadAll()
	rig.Must(t, err)
	worst := 0.0
	for _, e := range rig.OfType(safely(t, "closing", videosIn(t, "closing"), "--fov", strconv.Itoa(kittiFOV)), event.Frame) {
		want, err := strconv.ParseFloat(truth[e.Frame][1], 64)
		rig.Must(t, err)
		var ahead event.Object // the nearest that covers the middle
		for _, o := range e.Objects {
			if o.Box[0] < 0.52 && o.Box[2] > 0.52 && o.Box[3] > ahead.Box[3] {
				ahead = o
			}
		}
		worst = max(worst, math.Abs(ahead.Distance/want-1))
	}
	atMost(t, "the worst error of distance", worst, 0.15)
}
