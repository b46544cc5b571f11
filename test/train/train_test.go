package train_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"roadstream/event"
	"roadstream/internal/research/train"
	"roadstream/test/rig"
)

func decode[T any](t testing.TB, p *rig.Process) (value T) {
	t.Helper()
	rig.Must(t, json.Unmarshal([]byte(p.Stdout.String()), &value))
	return value
}

type evaluation struct {
	FrameAP   map[string]map[string]float64 `json:"frame_ap"`
	TrueBoxes map[string]int                `json:"true_boxes"`
}

// frameMAP is over the labels that occur.
func frameMAP(t testing.TB, d dataset, dump string) (mean float64) {
	e := decode[evaluation](t, rig.Run(t, "eval", "--annotations", d.annotations(), "--split", "test", "--detections", dump, "--json"))
	labels := 0.0
	for label, count := range e.TrueBoxes {
		if count > 0 {
			mean, labels = mean+e.FrameAP["0.5"][label], labels+1
		}
	}
	return mean / labels
}

func detect(t testing.TB, d dataset, model string, more ...string) (dump string) {
	dump = filepath.Join(t.TempDir(), "dets.txt")
	rig.Run(t, append([]string{"run", d.folder, "--split", "test", "--model", model, "--size", rig.Small, "--stride", "8", "--out", dump}, more...)...)
	return dump
}

func corrected(t testing.TB, dump string) string {
	rig.Run(t, "correct", "--in", dump, "--out", dump+".corrected.txt")
	return dump + ".corrected.txt"
}

func lastLayer(d dataset, model, out string, more ...string) []string {
	return append([]string{"train", "--dataset", d.folder, "--split", "train_1", "--model", model, "--size", rig.Small,
		"--examples", "16000", "--epochs", "8", "--rate", "0.01", "--out", out}, more...)
}

func TestTrainDetectCorrectEvaluate(t *testing.T) {
	d, model, out := paint(t, map[string]int{"train_1": 40, "val_1": 4, "test": 6}, 0), frozen(t), filepath.Join(t.TempDir(), "trained.safetensors")
	result := decode[train.Result](t, rig.Run(t, lastLayer(d, model, out, "--json")...))
	events := filepath.Join(t.TempDir(), "e.jsonl")
	before, after := frameMAP(t, d, detect(t, d, model)), frameMAP(t, d, corrected(t, detect(t, d, out, "--out", events)))
	t.Logf("frame-mAP went from %.1f to %.1f; validation gave %.1f", before, after, result.Validation.MAP)
	if before > 10 || after < 70 || result.Clauses != 243 {
		t.Errorf("with %d requirements, training did not learn the swatches", result.Clauses)
	}
	rig.Sound(t, rig.Events(t, events))
	if _, err := os.Stat(out + ".roadstream-state"); err == nil {
		t.Error("the state is left behind")
	}
}

func TestTheTrackHeadLearnsResumesAndRuns(t *testing.T) {
	d, folder := walkers(t, 10), t.TempDir()
	command := func(out string) []string {
		return []string{"train", "--dataset", d.folder, "--split", "all", "--tnorm", "godel", "--epochs", "40", "--json", "--out", filepath.Join(folder, out)}
	}
	result := decode[train.Result](t, rig.Run(t, command("whole")...))
	for _, label := range result.Validation.Labels {
		if label.F1 < 90 || len(result.Validation.Labels) != 5 {
			t.Errorf("validation gave %+v", result.Validation.Labels)
		}
	}

	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		interrupted := rig.Start(t, command("resumed")...)
		interrupted.Says(`epoch \d+ of 40: loss`)
		if interrupted.Signal(signal); interrupted.Wait() == 0 {
			t.Fatal("it ended before it was interrupted")
		}
	}
	rig.Run(t, command("resumed")...).Says("resuming after_epoch")
	if rig.Content(filepath.Join(folder, "resumed")) != rig.Content(filepath.Join(folder, "whole")) {
		t.Error("resuming gave another file")
	}

	clip := filepath.Join(t.TempDir(), "v.mp4")
	rig.FFmpeg(t, "-i", filepath.Join(rig.Root(), "out", "vtest.avi"), "-frames:v", "4", clip)
	for _, head := range []struct{ path, scores string }{{filepath.Join(folder, "whole"), "VehLane"}, {"testdata/head-v1.safetensors", "Pav"}} {
		// A fixed camera has no locations but those of the head.
		events := rig.Parse(t, rig.Run(t, "run", clip, "--model", head.path, "--camera", "fixed", "--size", "320x240", "--out", "-").Stdout.String())
		placed := rig.Where(events, func(e *event.Event) bool { return e.Object != nil && len(e.Object.Locations) > 0 })
		if !slices.Contains(events[0].Setup.Labels, head.scores) || len(placed) == 0 {
			t.Errorf("with %s, %v are scored, and %d tubes have a location", head.path, events[0].Setup.Labels, len(placed))
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	d, one := walkers(t, 2), walkers(t, 1)
	for want, flags := range map[string][]string{
		"unknown split":           {"--split", "train_9"},
		"is in both":              {"--validation", "all"},
		"validation needs":        {"--dataset", one.folder},
		"not a dataset folder":    {"--dataset", t.TempDir()},
		"--alpha must be":         {"--alpha=-1"},
		"lacks 2 of the 2":        {"--model", rig.Model(t)},
		"would replace the input": {"--out", d.annotations()},
	} {
		p := rig.Start(t, append([]string{"train", "--dataset", d.folder, "--split", "all", "--out", filepath.Join(t.TempDir(), "h")}, flags...)...)
		if p.Wait() == 0 || !strings.Contains(p.Stderr.String(), want) {
			t.Errorf("%v said %q, without %q", flags, p.Stderr.String(), want)
		}
	}
}
