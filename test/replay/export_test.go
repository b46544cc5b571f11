package replay

import (
	"encoding/json"
	"image/color"
	"image/jpeg"
	"path/filepath"
	"strings"
	"testing"

	"roadstream/event"
	"roadstream/internal/media/footage"
	"roadstream/test/rig"
)

func TestDetectionsFromStandardInputKeepTheirClasses(t *testing.T) {
	t.Parallel()
	events := filepath.Join(t.TempDir(), "e.jsonl")
	run := rig.Command("run", "--detections", "-", "--source-size", "640x480", "--first-class", "0", "--out", events)
	run.Stdin = strings.NewReader("1,1,64,48,128,96,0.9,2,-1\n2,1,64,48,128,96,0.9,2,-1\n3,1,64,48,128,96,0.9,2,-1\n")
	rig.StartCommand(t, run).Exits(0)
	if got := rig.Run(t, "events", events, "--format", "mot").Stdout.String(); !strings.HasSuffix(got, "3,1,64,48,128,96,0.9,3,1,-1\n") {
		t.Errorf("got %q, want a car", got)
	}
}

func TestAnExportOfTwoSourcesPrintsNothing(t *testing.T) {
	t.Parallel()
	events := filepath.Join(t.TempDir(), "e.jsonl")
	rig.Run(t, "run", "--detections", rig.Dump(t, 20, 2, "a", "b"), "--out", events)
	for _, format := range []string{"mot", "coco", "coco-dataset"} {
		p := rig.Start(t, "events", events, "--format", format, "--source-size", "640x480")
		p.Exits(2)
		if p.Says("choose one with --source"); p.Stdout.String() != "" {
			t.Errorf("%s printed %.80q", format, p.Stdout.String())
		}
	}
}

func TestADatasetHasEachFramesOwnPicture(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	video, images := filepath.Join(folder, "v.mp4"), filepath.Join(folder, "images")
	// Frame n has the grey level 20 n.
	rig.FFmpeg(t, "-f", "lavfi", "-i", "color=size=64x48:rate=30,format=rgb24,geq=r=20*(N+1):g=20*(N+1):b=20*(N+1)",
		"-frames:v", "12", "-pix_fmt", "yuv420p", video)
	id, err := footage.ID(video)
	rig.Must(t, err)
	events := []event.Event{{Type: event.Status, State: event.Online,
		Setup: &event.Setup{Width: 64, Height: 48, FPS: 30, Files: []event.File{{Path: video, ID: id, FirstFrame: 1}}}}}
	for _, frame := range []int{4, 6, 11} {
		events = append(events, event.Event{Type: event.Frame, Frame: frame, Offset: float64(frame-1) / 30})
	}
	var lines strings.Builder
	for i, e := range events {
		e.V, e.Source, e.Run, e.Seq = 1, "v", "r", uint64(i+1)
		rig.Must(t, json.NewEncoder(&lines).Encode(e))
	}
	printed := rig.Run(t, "events", rig.File(t, "e.jsonl", lines.String()), "--format", "coco-dataset", "--images", images)
	var dataset struct {
		Images []struct {
			ID, Width, Height int
			Name              string `json:"file_name"`
		}
	}
	rig.Must(t, json.Unmarshal([]byte(printed.Stdout.String()), &dataset))
	if len(dataset.Images) != 3 {
		t.Fatalf("got %+v", dataset)
	}
	for _, image := range dataset.Images {
		picture, err := jpeg.Decode(strings.NewReader(rig.Content(filepath.Join(images, image.Name))))
		rig.Must(t, err)
		grey, size := int(color.GrayModel.Convert(picture.At(9, 9)).(color.Gray).Y), picture.Bounds().Size()
		if (grey+10)/20 != image.ID || size.X != image.Width || size.Y != image.Height {
			t.Errorf("%+v has the size %v and the grey %d", image, size, grey)
		}
	}
}
