package replay

import (
	"cmp"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"roadstream/event"
	"roadstream/internal/formats/road"
	"roadstream/rules"
	"roadstream/test/rig"
)

// walkers returns the first frames of the sample video, in which people walk past a fixed camera at 10 frames/s.
func walkers(t *testing.T, frames string) string {
	path := filepath.Join(t.TempDir(), "walkers.avi")
	rig.FFmpeg(t, "-i", filepath.Join(rig.Root(), "out", "vtest.avi"), "-frames:v", frames, "-c", "copy", path)
	return path
}

// perceive runs the default detector on small frames, and returns each source's events.
func perceive(t *testing.T, arguments ...string) map[string][]*event.Event {
	t.Helper()
	events := rig.Parse(t, rig.Run(t, slices.Concat([]string{"run", "--size", "256x192", "--out", "-"}, arguments)...).Stdout.String())
	rig.Sound(t, events)
	bySource := map[string][]*event.Event{}
	for _, e := range events {
		bySource[e.Source] = append(bySource[e.Source], e)
	}
	return bySource
}

func objectsOf(t *testing.T, events []*event.Event) (objects []event.Object) {
	t.Helper()
	for _, e := range events {
		objects = append(objects, e.Objects...)
	}
	if len(objects) == 0 {
		t.Fatal("nobody was found")
	}
	return objects
}

func TestOnlyAForwardCameraGetsLanesAndEgo(t *testing.T) {
	video := walkers(t, "6")
	runs := perceive(t, "pole="+video, "rear="+video, "front="+video, "--camera", "fixed", "--camera", "rear=other", "--camera", "front=forward")
	for source, want := range map[string]struct{ forward, stop bool }{"pole": {false, true}, "rear": {}, "front": {true, true}} {
		scored := runs[source][0].Setup.Labels
		for label, want := range map[string]bool{"Ped": true, "Stop": want.stop, "VehLane": want.forward, "LftPav": want.forward, "XingFmLft": want.forward} {
			if slices.Contains(scored, label) != want {
				t.Errorf("%s: is %s scored? Want %v, but the labels are %v", source, label, want, scored)
			}
		}
		for _, e := range rig.OfType(runs[source], event.Frame) {
			if (e.Ego != nil) != want.forward || want.forward && e.Ego.Action != "AV-Stop" {
				t.Errorf("%s: frame %d has the ego %+v", source, e.Frame, e.Ego)
			}
		}
		for _, o := range objectsOf(t, runs[source]) {
			if slices.ContainsFunc(slices.Concat(o.Actions, o.Locations), func(label string) bool { return !slices.Contains(scored, label) }) {
				t.Errorf("%s: %v is published, but only %v are scored", source, o.Labels, scored)
			}
		}
	}
}

// laneScores returns OutgoLane's and IncomLane's scores, summed over the pedestrians of a dump's first frame.
func laneScores(t *testing.T, path string) (sums [2]float64) {
	file, err := os.Open(path)
	rig.Must(t, err)
	dump, err := road.IndexDump(file)
	rig.Must(t, err)
	defer dump.Close()
	lines, err := dump.Frame("walkers", 1)
	rig.Must(t, err)
	for i, name := range []string{"OutgoLane", "IncomLane"} {
		label, _ := rules.Index(name)
		for _, line := range lines {
			if line.Scores[0] > 0.5 && line.Scores[label] > 0 {
				sums[i] += float64(line.Scores[label])
			}
		}
	}
	return sums
}

func TestTrafficSwapsLanesAndFOVScalesDistance(t *testing.T) {
	video, right, left := walkers(t, "6"), filepath.Join(t.TempDir(), "right.txt"), filepath.Join(t.TempDir(), "left.txt")
	wide := objectsOf(t, perceive(t, video, "--fov", "90", "--out", right)["walkers"])[0]
	perceive(t, video, "--fov", "90", "--traffic", "left", "--out", left)
	if r, l := laneScores(t, right), laneScores(t, left); r[0] == r[1] || math.Abs(r[0]-l[1])+math.Abs(r[1]-l[0]) > 1e-4 {
		t.Errorf("the outgoing and incoming lanes score %v in right-hand traffic, and %v in left-hand", r, l)
	}
	narrow := objectsOf(t, perceive(t, video, "--fov", "60")["walkers"])[0]
	if ratio := narrow.Distance / wide.Distance; !(math.Abs(ratio-math.Sqrt(3)) < 0.05) {
		t.Errorf("the same box is %v m away at 60°, and %v m at 90°", narrow.Distance, wide.Distance)
	}
}

func TestDetectEvery(t *testing.T) {
	video := walkers(t, "4")
	// A carried box keeps its key frame's score, so the scores count the key frames.
	for every, want := range map[string]int{"1": 4, "2": 2, "200": 1} {
		best := map[float64]bool{}
		for _, e := range rig.OfType(perceive(t, video, "--detect-every", every)["walkers"], event.Frame) {
			if len(e.Objects) > 0 {
				best[slices.MaxFunc(e.Objects, func(a, b event.Object) int { return cmp.Compare(a.Score, b.Score) }).Score] = true
			}
		}
		if len(best) != want {
			t.Errorf("with --detect-every %s, four frames have the best scores %v, want %d different ones", every, slices.Collect(maps.Keys(best)), want)
		}
	}
}

func TestLittleToFollow(t *testing.T) {
	for _, c := range []struct {
		flags, frames string
		events        int
		finds         bool
	}{
		{"--stride 1", "3", 3, true},
		{"--fps 1", "21", 3, true},
		{"", "1", 1, true},
		{"--size 32x32", "6", 6, false},
	} {
		t.Run(c.flags+" on "+c.frames, func(t *testing.T) {
			frames := rig.OfType(perceive(t, append(strings.Fields(c.flags), walkers(t, c.frames))...)["walkers"], event.Frame)
			if len(frames) != c.events {
				t.Errorf("there are %d frame events, want %d", len(frames), c.events)
			}
			if c.finds {
				objectsOf(t, frames)
			}
		})
	}
}

func TestBadCameraFlagsAreNamed(t *testing.T) {
	video := walkers(t, "1")
	for flag, want := range map[string]string{
		"--fov=0": "--fov must be 10 to 170", "--fov=180": "--fov must be 10 to 170", "--fov=NaN": "--fov must be 10 to 170", "--fov=wide": "--fov",
		"--traffic=middle": "--traffic", "--camera=rear": "choose forward, fixed or other", "--camera=wlakers=fixed": "wlakers", "--detect-every=-1": "--detect-every",
	} {
		p := rig.Start(t, "run", video, "--size", rig.Small, flag)
		if status := p.Wait(); status == 0 || !strings.Contains(p.Stderr.String(), want) {
			t.Errorf("%s exited with %d and said %q, want a failure and %q", flag, status, p.Stderr.String(), want)
		}
	}
}
