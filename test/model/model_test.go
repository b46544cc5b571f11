// Package model_test runs the model commands, and the detector's precisions.
package model_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"roadstream/detect"
	"roadstream/event"
	"roadstream/internal/perception/model/seeded"
	"roadstream/internal/perception/nn/inference"
	"roadstream/internal/perception/nn/onnx"
	"roadstream/test/checkout"
	"roadstream/test/rig"
)

func TestMain(m *testing.M) {
	checkout.UseRuntime()
	_ = os.Setenv("ROADSTREAM_THREADS", "1") // a slim network gains nothing from more
	rig.Main(m)
}

// tiny is the size of frames for seeded networks, whose time goes by the pixel.
const tiny = "64x48"

func fails(t *testing.T, status int, want string, arguments ...string) {
	t.Helper()
	p := rig.Start(t, arguments...)
	if p.Exits(status); !strings.Contains(p.Stderr.String(), want) {
		t.Errorf("%v said %q, without %q", arguments, p.Stderr.String(), want)
	}
}

func save(t *testing.T, network seeded.Network) string {
	path := filepath.Join(t.TempDir(), "seeded.safetensors")
	network.Slim = true
	rig.Must(t, network.Save(path))
	return path
}

func replay(t *testing.T, video, model string, flags ...string) []*event.Event {
	t.Helper()
	out := filepath.Join(t.TempDir(), "e.jsonl")
	rig.Run(t, append([]string{"run", video, "--model", model, "--size", tiny, "--threshold", rig.Threshold, "--out", out}, flags...)...)
	events := rig.Events(t, out)
	rig.Sound(t, events)
	if !slices.ContainsFunc(events, func(e *event.Event) bool { return len(e.Objects) > 0 }) {
		t.Fatal("nothing was detected, so there is nothing to compare")
	}
	return events
}

func TestInfo(t *testing.T) {
	model := save(t, seeded.Network{Backbone: "RCGRU", Deep: true, RoadR: true})
	if said := rig.Run(t, "model", "info", model).Stdout.String(); !strings.HasPrefix(said, "3D-RetinaNet RCGRU-101 (ROAD-R)\n") {
		t.Errorf("got %q", said)
	}
	if said := rig.Run(t, "model", "info", "--json", model).Stdout.String(); !strings.Contains(said, `"classes":42,"ego":false`) {
		t.Errorf("got %q", said)
	}
	fails(t, 1, "not a PyTorch", "model", "info", rig.File(t, "model.pth", "<html>"))
}

func TestAnExportNeedsOnlyFrames(t *testing.T) {
	model, out := rig.Model(t), filepath.Join(t.TempDir(), "model.onnx")
	fails(t, 2, "would replace", "model", "export", model, "--out", model)
	rig.Run(t, "model", "export", model, "--out", out)
	session, err := inference.Open(onnx.Model{
		Bytes: []byte(rig.Content(out)), Inputs: []string{"frames"}, Outputs: []string{"boxes", "labels", "ego"},
	}, inference.Options{})
	rig.Must(t, err)
	defer session.Close()
	var pixels []byte
	for _, frame := range seeded.Clip(96, 64, 1) {
		pixels = append(pixels, frame.Pix...)
	}
	got, err := session.Run(inference.Tensor{Shape: []int{8, 64, 96, 3}, Data: pixels})
	rig.Must(t, err)
	if kept := got[0].Shape[0]; kept == 0 || !slices.Equal(got[1].Shape, []int{kept, 41}) || !slices.Equal(got[2].Shape, []int{8, 7}) {
		t.Errorf("the shapes are %v, %v and %v", got[0].Shape, got[1].Shape, got[2].Shape)
	}
}

func TestClipsInFlightChangeNothingAndEgoIsPublished(t *testing.T) {
	video, model := rig.Video(t, "v.mp4", 24), save(t, seeded.Network{Backbone: "RCLSTM"})
	want := replay(t, video, model)
	rig.Same(t, replay(t, video, model, "--in-flight", "3"), want)
	if frames := rig.OfType(want, event.Frame); len(frames) != 24 || slices.ContainsFunc(frames, func(e *event.Event) bool { return e.Ego == nil }) {
		t.Errorf("not all of %d frames have the vehicle's own action", len(frames))
	}
}

func TestLowerPrecisionsStayNearFloat32(t *testing.T) {
	video := rig.Video(t, "v.mp4", 30)
	for _, backbone := range []string{"RCGRU", "SlowFast"} {
		flags := []string{video, "--model", save(t, seeded.Network{Backbone: backbone}), "--size", tiny, "--clips", "1", "--json"}
		for most, command := range map[float64][]string{
			0.02: {"model", "compare", "--precision", "fp16"},
			0.3:  {"model", "calibrate", "--out", filepath.Join(t.TempDir(), "c.json")},
		} {
			var drift detect.Drift
			rig.Must(t, json.Unmarshal([]byte(rig.Run(t, append(command, flags...)...).Stdout.String()), &drift))
			if t.Logf("%s %s: %+v", backbone, command[1], drift); drift.Found < drift.Boxes*8/10 || drift.Score.Median == 0 || drift.Score.Median > most {
				t.Errorf("%s %v moves too far, or not at all", backbone, command)
			}
		}
	}
}

// Seeded networks are chaotic, so only a trained one can hold int8 to a close bound.
func TestTheOpenDetectorInInt8(t *testing.T) {
	var drift detect.Drift
	rig.Must(t, json.Unmarshal([]byte(rig.Run(t, "model", "calibrate", filepath.Join(rig.Root(), "out", "vtest.avi"),
		"--size", "320x240", "--clips", "1", "--json", "--out", filepath.Join(t.TempDir(), "c.json")).Stdout.String()), &drift))
	if t.Logf("%+v", drift); drift.Boxes < 12 || drift.Found < drift.Boxes*9/10 || drift.Corner.Median > 0.01 {
		t.Error("the boxes move too far")
	}
}

func TestInt8(t *testing.T) {
	video, model, path := rig.Video(t, "v.mp4", 20), rig.Model(t), filepath.Join(t.TempDir(), "c.json")
	if first := fmt.Sprintf("%+v", replay(t, video, model, "--precision", "int8")[0].Setup); !strings.Contains(first, "in int8") {
		t.Errorf("the run does not name its precision: %s", first)
	}
	// The test pattern is more vivid than this street, so it widens the street's ranges.
	street := filepath.Join(rig.Root(), "out", "vtest.avi")
	calibrate := []string{"model", "calibrate", "--model", model, "--size", tiny, "--clips", "1", "--out", path}
	rig.Run(t, append(calibrate, street)...)
	resaved := rig.File(t, "c.json", "\ufeff"+strings.ReplaceAll(rig.Content(path), ",", ",\r\n"))
	rig.Same(t, replay(t, video, model, "--precision", "int8", "--calibration", resaved, "--threads", "2"),
		replay(t, video, model, "--precision", "int8", "--calibration", path))

	run := []string{"run", video, "--precision", "int8", "--model"}
	fails(t, 1, "model calibrate", append(run, model, "--live")...)
	fails(t, 1, "the calibration is for 3D-RetinaNet I3D-50", append(run, save(t, seeded.Network{Backbone: "C2D"}), "--calibration", path)...)
	fails(t, 1, "newer roadstream", append(run, model, "--calibration", rig.File(t, "c.json", `{"version": 2}`))...)
	fails(t, 1, "two numbers", append(run, model, "--calibration", rig.File(t, "c.json", `{"version": 1, "ranges": {"a": null}}`))...)
	fails(t, 2, "is for --precision int8", "run", video, "--precision", "fp32", "--calibration", path)

	alone := rig.Content(path)
	if rig.Run(t, append(calibrate, street, video)...); rig.Content(path) == alone {
		t.Error("a second file did not change the calibration")
	}
	fails(t, 1, "too short", append(calibrate, rig.Video(t, "short.mp4", 4))...)
}

// The file is as version 1 wrote it, and every release must take it.
func TestAStoredCalibration(t *testing.T) {
	replay(t, rig.Video(t, "v.mp4", 8), rig.Model(t), "--precision", "int8", "--calibration", "testdata/calibration-v1.json")
}
