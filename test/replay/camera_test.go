package replay

import (
	"cmp"
	"fmt"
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

// small is a size at which the default detector is quick, and still finds the people.
const small = "256x192"

// perceiver is every stage but ingest, with the default detector.
type perceiver struct{ url, folder string }

// The cases share one detect worker, since loading the default detector takes far longer than they do.
func TestTheDefaultDetector(t *testing.T) {
	t.Parallel()
	_, url := rig.Broker(t)
	p := perceiver{url, t.TempDir()}
	rig.Start(t, "sink", "--nats", url, "--out", p.folder+"/{source}.jsonl", "--out", p.folder+"/{source}.txt")
	for _, stage := range []string{"detect", "correct", "tube"} {
		rig.Start(t, stage, "--nats", url)
	}
	// Once these events are written, the sink has also asked for the raw boxes that a later case reads.
	if frames := rig.OfType(p.perceive(t, "single", walkers(t, "1")), event.Frame); len(frames) != 1 {
		t.Errorf("a video of one frame gives %d", len(frames))
	} else {
		objectsOf(t, frames)
	}
	t.Run("only a forward camera gets lanes and ego", p.onlyAForwardCameraGetsLanesAndEgo)
	t.Run("traffic swaps lanes and FOV scales distance", p.trafficSwapsLanesAndFOVScalesDistance)
	t.Run("little to follow", p.littleToFollow)
}

// perceive plays a video under a name that no other case has, and returns its events.
func (p perceiver) perceive(t *testing.T, source, video string, flags ...string) []*event.Event {
	t.Helper()
	rig.Run(t, append([]string{"ingest", "--nats", p.url, "--size", small, source + "=" + video}, flags...)...)
	return p.events(t, source)
}

func (p perceiver) events(t *testing.T, source string) []*event.Event {
	t.Helper()
	events := rig.AwaitEnd(t, filepath.Join(p.folder, source+".jsonl"), 1)
	rig.Sound(t, events)
	return events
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

func (p perceiver) onlyAForwardCameraGetsLanesAndEgo(t *testing.T) {
	video := walkers(t, "6")
	p.perceive(t, "pole", video, "rear="+video, "front="+video,
		"--camera", "fixed", "--camera", "rear=other", "--camera", "front=forward")
	for source, want := range map[string]struct{ forward, stop bool }{"pole": {false, true}, "rear": {}, "front": {true, true}} {
		events := p.events(t, source)
		scored := events[0].Setup.Labels
		for label, want := range map[string]bool{"Ped": true, "Stop": want.stop, "VehLane": want.forward, "LftPav": want.forward, "XingFmLft": want.forward} {
			if slices.Contains(scored, label) != want {
				t.Errorf("%s: is %s scored? Want %v, but the labels are %v", source, label, want, scored)
			}
		}
		for _, e := range rig.OfType(events, event.Frame) {
			if (e.Ego != nil) != want.forward || want.forward && e.Ego.Action != "AV-Stop" {
				t.Errorf("%s: frame %d has the ego %+v", source, e.Frame, e.Ego)
			}
		}
		for _, o := range objectsOf(t, events) {
			if slices.ContainsFunc(slices.Concat(o.Actions, o.Locations), func(label string) bool { return !slices.Contains(scored, label) }) {
				t.Errorf("%s: %v is published, but only %v are scored", source, o.Labels, scored)
			}
		}
	}
}

// laneScores returns OutgoLane's and IncomLane's scores, summed over the pedestrians of a dump's first frame.
func (p perceiver) laneScores(t *testing.T, source string) (sums [2]float64) {
	path := filepath.Join(p.folder, source+".txt")
	rig.Await(t, "the dump's last frame", func() bool {
		lines := rig.Content(path)
		return strings.Contains(lines, source+",00006.jpg,") && strings.HasSuffix(lines, "\n")
	})
	file, err := os.Open(path)
	rig.Must(t, err)
	dump, err := road.IndexDump(file)
	rig.Must(t, err)
	defer dump.Close()
	lines, err := dump.Frame(source, 1)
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

func (p perceiver) trafficSwapsLanesAndFOVScalesDistance(t *testing.T) {
	video := walkers(t, "6")
	wide := objectsOf(t, p.perceive(t, "right", video, "--fov", "90"))[0]
	p.perceive(t, "left", video, "--fov", "90", "--traffic", "left")
	if r, l := p.laneScores(t, "right"), p.laneScores(t, "left"); r[0] == r[1] || math.Abs(r[0]-l[1])+math.Abs(r[1]-l[0]) > 1e-4 {
		t.Errorf("the outgoing and incoming lanes score %v in right-hand traffic, and %v in left-hand", r, l)
	}
	narrow := objectsOf(t, p.perceive(t, "narrow", video, "--fov", "60"))[0]
	if ratio := narrow.Distance / wide.Distance; !(math.Abs(ratio-math.Sqrt(3)) < 0.05) {
		t.Errorf("the same box is %v m away at 60°, and %v m at 90°", narrow.Distance, wide.Distance)
	}
}

func TestDetectEvery(t *testing.T) {
	t.Parallel()
	video := walkers(t, "4")
	// A carried box keeps its key frame's score, so the scores count the key frames.
	for every, want := range map[string]int{"1": 4, "2": 2, "200": 1} {
		best := map[float64]bool{}
		run := rig.Run(t, "run", video, "--size", small, "--detect-every", every, "--out", "-")
		events := rig.Parse(t, run.Stdout.String())
		rig.Sound(t, events)
		for _, e := range rig.OfType(events, event.Frame) {
			if len(e.Objects) > 0 {
				best[slices.MaxFunc(e.Objects, func(a, b event.Object) int { return cmp.Compare(a.Score, b.Score) }).Score] = true
			}
		}
		if len(best) != want {
			t.Errorf("with --detect-every %s, four frames have the best scores %v, want %d different ones", every, slices.Collect(maps.Keys(best)), want)
		}
	}
}

func (p perceiver) littleToFollow(t *testing.T) {
	for i, c := range []struct {
		flags, frames string
		events        int
		finds         bool
	}{
		{"--stride 1", "3", 3, true},
		{"--fps 1", "21", 3, true},
		{"--size 32x32", "6", 6, false},
	} {
		t.Run(c.flags+" on "+c.frames, func(t *testing.T) {
			frames := rig.OfType(p.perceive(t, fmt.Sprint("little", i), walkers(t, c.frames), strings.Fields(c.flags)...), event.Frame)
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
		p := rig.Start(t, "run", video, "--size", rig.Tiny, flag)
		if status := p.Wait(); status == 0 || !strings.Contains(p.Stderr.String(), want) {
			t.Errorf("%s exited with %d and said %q, want a failure and %q", flag, status, p.Stderr.String(), want)
		}
	}
}
