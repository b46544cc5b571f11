// Package dataset tests the replay of a ROAD dataset folder.
package dataset

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"roadstream/event"
	"roadstream/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

type video struct {
	name, split string
	frames      int
	in          string // "videos", "rgb-images", or nowhere
}

// newDataset's videos are at 24 frames/s, so that the usual --fps would halve them.
func newDataset(t *testing.T, videos ...video) string {
	t.Helper()
	folder := filepath.Join(t.TempDir(), "road [1]")
	rig.Must(t, os.MkdirAll(folder+"/videos", 0o700))
	for _, v := range videos {
		switch v.in {
		case "videos":
			film(t, v.frames, "null", "-pix_fmt", "yuv420p", "-preset", "ultrafast", folder+"/videos/"+v.name+".mp4")
		case "rgb-images":
			rig.Must(t, os.MkdirAll(folder+"/rgb-images/"+v.name, 0o700))
			film(t, v.frames, "null", folder+"/rgb-images/"+v.name+"/%05d.jpg")
		}
	}
	annotate(t, folder+"/road_trainval_v1.0.json", videos...)
	return folder
}

func film(t *testing.T, frames int, filter string, output ...string) {
	t.Helper()
	rig.FFmpeg(t, append([]string{"-f", "lavfi", "-i", "testsrc2=size=160x120:rate=24", "-vf", filter, "-frames:v", fmt.Sprint(frames)}, output...)...)
}

func annotate(t *testing.T, path string, videos ...video) {
	t.Helper()
	var entries []string
	for _, v := range videos {
		entries = append(entries, fmt.Sprintf(`%q: {"split_ids": ["all", %q], "numf": %d, "frames": {}}`, v.name, v.split, v.frames))
	}
	rig.Must(t, os.WriteFile(path, []byte(`{"db": {`+strings.Join(entries, ",")+`}}`), 0o600))
}

func replay(folder, model string, more ...string) []string {
	return append([]string{"run", folder, "--model", model, "--size", rig.Small, "--threshold", rig.Threshold}, more...)
}

// tally counts each stretch of equal names, as in "[a:3 b:1]".
func tally(names []string) string {
	var stretches []string
	for start, i := 0, 1; i <= len(names); i++ {
		if i == len(names) || names[i] != names[start] {
			stretches, start = append(stretches, fmt.Sprintf("%s:%d", names[start], i-start)), i
		}
	}
	return fmt.Sprint(stretches)
}

func wantFrames(t *testing.T, events []*event.Event, want string) {
	t.Helper()
	rig.Sound(t, events)
	var sources []string
	for _, e := range rig.OfType(events, event.Frame) {
		sources = append(sources, e.Source)
	}
	if got := tally(sources); got != want {
		t.Errorf("got the frames %s, want %s", got, want)
	}
}

func TestASplitIsReplayedInOrder(t *testing.T) {
	t.Parallel()
	folder := newDataset(t, video{"z=1", "val_3", 14, "videos"}, video{"other", "train_3", 4, "videos"},
		video{"a.b", "val_3", 9, "rgb-images"}, video{"m", "val_3", 4, "videos"})
	model, out := rig.Model(t), t.TempDir()

	run := rig.Run(t, replay(folder, model, "--split", "val_3", "--out", out+"/d.txt", "--out", "-")...)
	wantFrames(t, rig.Parse(t, run.Stdout.String()), "[z=1:14 a.b:9 m:4]")
	for _, start := range []string{`\[1/3\] z=1: frame \d+ of 14`, `\[2/3\] a.b: frame \d+ of 9`, `\[3/3\] m: frame \d+ of 4`} {
		run.Says(start + `, \d+%, \w+ left; in all \d+%, \w+ left`)
	}
	var dumped []string
	for line := range strings.Lines(rig.Content(out + "/d.txt")) {
		dumped = append(dumped, line[:strings.Index(line, ",")])
	}
	if dumped = slices.Compact(dumped); !slices.Equal(dumped, []string{"z=1", "a.b", "m"}) {
		t.Errorf("the dump has %v", dumped)
	}

	run = rig.Run(t, replay(folder, model, "--fps", "12", "--rig", "r", "--out", "-")...)
	wantFrames(t, rig.Parse(t, run.Stdout.String()), "[r-z=1:7 r-other:2 r-a.b:9 r-m:2]")
}

func TestIngestTakesASplitOfTheTestAnnotations(t *testing.T) {
	t.Parallel()
	train, test := video{"a", "train_1", 4, ""}, video{"b", "test", 5, "videos"}
	folder, out := newDataset(t, train, test), t.TempDir()+"/e.jsonl"
	annotate(t, folder+"/road_trainval_v1.0.json", train)
	test.frames = 50
	annotate(t, folder+"/road_test_v1.0.json", test)

	_, url := rig.Broker(t)
	for _, stage := range [][]string{{"detect", "--model", rig.Model(t)}, {"correct"}, {"tube"}, {"sink", "--out", out}} {
		rig.Start(t, append(stage, "--nats", url)...)
	}
	rig.Run(t, "ingest", folder, "--split", "test", "--size", rig.Small, "--nats", url).Says("length is not that .* frames=5 annotations=50")
	wantFrames(t, rig.AwaitEnd(t, out, 1), "[b:5]")
}

func TestFaultsAreFoundBeforeAnyWork(t *testing.T) {
	t.Parallel()
	folder := newDataset(t, video{"here", "val_1", 2, "videos"}, video{"lost", "val_1", 2, ""}, video{"gone", "val_1", 2, ""},
		video{"blank", "val_2", 2, ""}, video{"bare", "val_2", 2, ""}, video{"../videos/here", "val_3", 2, ""})
	rig.Must(t, os.WriteFile(folder+"/videos/blank.mp4", nil, 0o600), os.MkdirAll(folder+"/rgb-images/bare", 0o700))
	torn := filepath.Dir(rig.File(t, "road_trainval_v1.0.json", `{"db": {"a"`))
	for _, c := range []struct {
		arguments []string
		status    int
		says      string
	}{
		{[]string{folder, "--split", "val_1"}, 1, `lacks 2 of the 3 videos.*\n.*videos/lost.mp4 nor rgb-images/lost/\n.*videos/gone.mp4`},
		{[]string{folder, "--split", "val_2"}, 1, `2 of the 2 videos to replay cannot be read:\n.*blank.mp4: .*\n.*bare: `},
		{[]string{folder, "--split", "val_3"}, 1, `"../videos/here" is not a name within the folder`},
		{[]string{folder, "--split", "val3"}, 1, `unknown split "val3".* all, val_1, val_2, val_3`},
		{[]string{torn}, 1, `road_trainval_v1.0.json: .*ends too soon`},
		{[]string{folder + "/videos", "--split", "val_1"}, 2, `no road_trainval_v1.0.json .* in .*videos`},
		{[]string{"--detections", "d.txt", "--split", "val_1"}, 2, `not those of --detections`},
		{[]string{folder, "--live"}, 2, `--live would play all at once`},
		{[]string{"x=" + folder}, 2, `keep their own names`},
	} {
		out := rig.File(t, "d.txt", "earlier work")
		run := rig.Start(t, append([]string{"run", "--model", "unread.pth", "--out", out}, c.arguments...)...)
		run.Exits(c.status)
		run.Says(c.says)
		if left, _ := os.ReadDir(filepath.Dir(out)); len(left) != 1 || rig.Content(out) != "earlier work" {
			t.Errorf("%v changed the output's folder", c.arguments)
		}
	}
}
