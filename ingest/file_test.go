package ingest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"roadstream/event"
	"roadstream/ingest"
	"roadstream/internal/clip/wire"
	"roadstream/internal/media/decode"
	"roadstream/test/rig"
)

func TestMain(m *testing.M) {
	decode.RunChild()
	os.Exit(m.Run())
}

func open(t *testing.T, argument string, stride int) *ingest.Source {
	t.Helper()
	options := ingest.Options{FPS: 12, Stride: stride, Width: 32, Height: 24, Quality: 90}
	sources, _, err := ingest.Open(t.Context(), []string{argument}, options)
	rig.Must(t, err)
	return sources[0]
}

func TestClipsAnswerForEachFrameOnceAndResumeAnywhere(t *testing.T) {
	for _, c := range []struct {
		frames, stride int
		want           string // first frame + answers / images
	}{
		{3, 6, "[1+3/3]"},
		{8, 6, "[1+8/8]"},
		{9, 6, "[1+6/8 7+3/3]"},
		{14, 6, "[1+6/8 7+8/8]"},
		{16, 8, "[1+8/8 9+8/8]"},
		{10, 1, "[1+1/8 2+1/8 3+8/8]"},
	} {
		source := open(t, rig.Video(t, "v.mp4", c.frames), c.stride)
		clips := slices.Collect(source.Clips(t.Context(), 0))
		var shapes []string
		for _, clip := range clips[1 : len(clips)-1] {
			shapes = append(shapes, fmt.Sprintf("%d+%d/%d", clip.Frames[0].At.Number, len(clip.Frames), len(clip.Images)))
		}
		if fmt.Sprint(shapes) != c.want || clips[0].Status.State != event.Online || clips[len(clips)-1].Status.State != event.Finished {
			t.Errorf("%d frames at stride %d gave %v, want %s between two markers", c.frames, c.stride, shapes, c.want)
		}
		for from := max(1, len(clips)-2); from < len(clips); from++ {
			if rest := slices.Collect(source.Clips(t.Context(), from)); !reflect.DeepEqual(rest, clips[from:]) {
				t.Errorf("%d frames at stride %d resume differently at clip %d", c.frames, c.stride, from)
			}
		}
	}
}

func TestNames(t *testing.T) {
	video := rig.Video(t, "speed=30.v2.mp4", 1)
	folder := filepath.Join(t.TempDir(), "drive.2")
	rig.Must(t, os.Mkdir(folder, 0o700))
	rig.FFmpeg(t, "-i", video, folder+"/1.png")
	for argument, want := range map[string]string{video: "speed=30.v2", "front=" + video: "front", folder + "/": "drive.2"} {
		if got := open(t, argument, 6).Name(); got != want {
			t.Errorf("%s is named %q, want %q", argument, got, want)
		}
	}
	before := open(t, folder, 6).Fingerprint()
	rig.Must(t, os.WriteFile(folder+"/events.jsonl", nil, 0o600))
	if open(t, folder, 6).Fingerprint() != before || open(t, folder, 5).Fingerprint() == before {
		t.Error("a fingerprint should follow the settings, and not an output in the folder")
	}
}

func TestDumpReportsTheFramesThatItLeavesOut(t *testing.T) {
	line := "v,00010.jpg,0,0,341,512,0.9,0.9" + strings.Repeat(",", 41) + "\n"
	dump, err := ingest.OpenDump(rig.File(t, "d.txt", line), ingest.Options{FPS: 10})
	rig.Must(t, err)
	defer dump.Close()
	var frames []wire.Frame
	for clip := range dump.Sources[0].Clips(t.Context(), 0) {
		frames = append(frames, clip.Frames...)
		if !slices.Equal(clip.Detector.Labels, []string{"Ped"}) {
			t.Errorf("it scores %v", clip.Detector.Labels)
		}
	}
	if len(frames) != 10 || frames[9].At.Offset != 0.9 || frames[9].Seen.Boxes[0].Corners != [4]float32{0, 0, 0.5, 1} {
		t.Errorf("got %+v", frames)
	}
}
