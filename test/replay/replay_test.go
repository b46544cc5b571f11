// Package replay tests the commands on files, as a researcher uses them.
package replay

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"roadstream/event"
	"roadstream/internal/perception/model/seeded"
	"roadstream/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

func runArguments(video, model string, more ...string) []string {
	return append([]string{"run", video, "--model", model, "--size", rig.Tiny, "--threshold", rig.Threshold}, more...)
}

func TestEveryTargetGetsTheSameRun(t *testing.T) {
	video, model, folder := rig.Video(t, "a b.c*é.mp4", 27), rig.Model(t), t.TempDir()
	lines, messages, dump := folder+"/e.jsonl", folder+"/new/{source}.msgpack", folder+"/e.txt"
	run := rig.Run(t, runArguments(video, model, "--start-time", "2026-01-02T03:04:05Z",
		"--out", lines, "--out", messages, "--out", dump, "--out", "-")...)

	events := rig.Events(t, lines)
	rig.Sound(t, events)
	frames := rig.OfType(events, event.Frame)
	if len(frames) != 27 || len(rig.OfType(events, event.Start)) == 0 {
		t.Fatalf("got %d frames and %d tubes, want 27 and some", len(frames), len(rig.OfType(events, event.Start)))
	}
	if e := frames[12]; e.Source != "a b.c*é" || e.Frame != 13 || e.Offset != 1 || e.Time != 1767323046_000000 || e.Ego == nil {
		t.Errorf("the 13th frame is %+v", e)
	}
	if run.Stdout.String() != rig.Content(lines) {
		t.Error("standard output differs from the .jsonl file")
	}
	if rig.Run(t, "events", folder+"/new/a b.c*é.msgpack").Stdout.String() != rig.Content(lines) {
		t.Error("the .msgpack file differs from the .jsonl file")
	}
	if left, _ := filepath.Glob(folder + "/*state*"); len(left) > 0 {
		t.Errorf("a finished run left %v", left)
	}

	again := rig.Parse(t, rig.Run(t, "run", "--detections", dump, "--threshold", rig.Threshold, "--out", "-").Stdout.String())
	labelsOfStarts := func(events []*event.Event) (starts []string) {
		for _, e := range rig.Where(events, func(e *event.Event) bool { return e.Type == event.Start && e.Frame == 1 }) {
			starts = append(starts, e.Source+e.Object.Agent+strings.Join(e.Object.Actions, ""))
		}
		return starts
	}
	if got, want := labelsOfStarts(again), labelsOfStarts(events); !slices.Equal(got, want) || len(want) == 0 {
		t.Errorf("the dump starts %v, and the video %v", got, want)
	}
}

func TestSeparateProcessesGiveTheSameEventsAsRun(t *testing.T) {
	video, model := rig.Video(t, "v.mp4", 36), rig.Model(t)
	want := rig.Parse(t, rig.Run(t, runArguments(video, model, "--out", "-")...).Stdout.String())

	_, url := rig.Broker(t)
	out := filepath.Join(t.TempDir(), "e.jsonl")
	stages := []*rig.Process{
		rig.Start(t, "detect", "--nats", url, "--model", model, "--threads", "2"),
		rig.Start(t, "detect", "--nats", url, "--model", model, "--threads", "1"),
		rig.Start(t, "correct", "--nats", url, "--threshold", rig.Threshold),
		rig.Start(t, "tube", "--nats", url),
		rig.Start(t, "sink", "--nats", url, "--out", out),
	}
	for _, stage := range stages {
		stage.Says("is ready")
	}
	rig.Run(t, "ingest", video, "--nats", url, "--size", rig.Tiny)
	rig.Same(t, rig.AwaitEnd(t, out, 1), want)

	late := rig.Start(t, "events", "--nats", url)
	rig.Await(t, "a late subscriber", func() bool { return late.Stdout.String() == rig.Content(out) })

	stranger := rig.Start(t, "correct", "--nats", url, "--policy", "md")
	stranger.Exits(1)
	stranger.Says("cannot be mixed")

	for _, stage := range append(stages, late) {
		stage.Signal(syscall.SIGTERM)
		stage.Exits(0)
	}
}

func TestInterruptedRunResumes(t *testing.T) {
	video, model := rig.Video(t, "v.mp4", 200), rig.Model(t)
	arguments := func(folder string) []string {
		return runArguments(video, model, "--out", folder+"/e.jsonl", "--out", folder+"/e.msgpack", "--out", folder+"/e.txt")
	}
	calm, troubled := t.TempDir(), t.TempDir()
	rig.Run(t, arguments(calm)...)
	size := len(rig.Content(calm + "/e.jsonl"))

	for quarter, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		run := rig.Start(t, arguments(troubled)...)
		rig.Await(t, "some events", func() bool { return len(rig.Content(troubled+"/e.jsonl")) > (quarter+1)*size/4 })
		run.Signal(signal)
		if run.Wait() == 0 {
			t.Fatalf("the run ended before %v reached it", signal)
		}
	}
	rig.Run(t, arguments(troubled)...).Says("resuming")

	for _, name := range []string{"/e.jsonl", "/e.msgpack"} {
		rig.Sound(t, rig.Events(t, troubled+name))
		rig.Same(t, rig.Events(t, troubled+name), rig.Events(t, calm+name))
	}
	if rig.Content(troubled+"/e.txt") != rig.Content(calm+"/e.txt") {
		t.Error("the dumps differ")
	}
}

func TestOtherSettingsStartAfresh(t *testing.T) {
	dump, out := rig.Dump(t, 4000, 5, "v"), filepath.Join(t.TempDir(), "e.jsonl")
	first := rig.Start(t, "run", "--detections", dump, "--out", out)
	rig.Await(t, "some events", func() bool { return rig.Content(out) != "" })
	first.Kill()

	rig.Run(t, "run", "--detections", dump, "--out", out, "--policy", "md")
	events := rig.Events(t, out)
	rig.Sound(t, events)
	if runs := len(rig.Where(events, (*event.Event).EndsRun)); runs != 1 || events[0].Setup.Policy != "md" {
		t.Errorf("the file has %d runs, the first under %s", runs, events[0].Setup.Policy)
	}
}

func TestFullSizeCheckpoint(t *testing.T) {
	model := filepath.Join(t.TempDir(), "i3d.safetensors")
	rig.Must(t, seeded.Network{}.Save(model))
	run := rig.Run(t, "run", rig.Video(t, "v.mp4", 5), "--model", model, "--size", "170x128", "--threads", "0",
		"--threshold", rig.Threshold, "--out", "-")
	run.Says("I3D-50.*device=")
	events := rig.Parse(t, run.Stdout.String())
	rig.Sound(t, events)
	if frames := rig.OfType(events, event.Frame); len(frames) != 5 || len(frames[4].Objects) == 0 {
		t.Errorf("got %d frames, want 5 with objects", len(frames))
	}
}

// progressLine is logged only when a busy machine makes the work take seconds.
var progressLine = regexp.MustCompile(`.* INF .*(s left|: \d+ of \d+)\n`)

func TestBadInputGetsOneLineAndLosesNothing(t *testing.T) {
	video, model := rig.Video(t, "v.mp4", 3), rig.Model(t)
	for name, c := range map[string]struct {
		arguments []string
		status    int
		says      string
	}{
		"missing":       {[]string{"nowhere.mp4"}, 1, "nowhere.mp4: no such file"},
		"empty":         {[]string{rig.File(t, "e.mp4", "")}, 1, "e.mp4: .*empty"},
		"not video":     {[]string{rig.File(t, "n.mp4", "some notes\n")}, 1, "n.mp4: .*not a video"},
		"checkpoint":    {[]string{video, "--model", video}, 1, "checkpoint .*v.mp4: not a PyTorch"},
		"contradiction": {[]string{video, "--rules", rig.File(t, "r.txt", "Ped\nnot Ped\n")}, 1, "contradict"},
		"device":        {[]string{video, "--model", model, "--device", "tensorrt"}, 1, "(?i)tensorrt"},
		"same name":     {[]string{video, video}, 1, "both named"},
		"unwritable":    {[]string{video, "--out", video + "/e.jsonl"}, 1, "cannot write to"},
		"target":        {[]string{video, "--out", "e.csv"}, 2, "cannot tell what to write"},
		"stride":        {[]string{video, "--stride", "9"}, 2, "--stride must be"},
		"size":          {[]string{video, "--size", "640"}, 2, "WxH"},
		"weights":       {[]string{video, "--policy", "ap"}, 2, "needs --weights"},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := os.Stat("/proc/driver/nvidia"); err == nil && name == "device" {
				t.Skip("this machine may have the device")
			}
			out := rig.File(t, "e.jsonl", "precious\n")
			run := rig.Start(t, append([]string{"run", "--out", out}, c.arguments...)...)
			run.Exits(c.status)
			said := progressLine.ReplaceAllString(run.Stderr.String(), "")
			// Wrong usage adds a hint.
			if !regexp.MustCompile("^roadstream: .*"+c.says).MatchString(said) || strings.Count(said, "\n") != c.status {
				t.Errorf("it said %q", said)
			}
			if beside, _ := os.ReadDir(filepath.Dir(out)); rig.Content(out) != "precious\n" || len(beside) != 1 {
				t.Errorf("the output is now %q, in a folder of %d", rig.Content(out), len(beside))
			}
		})
	}
}

func TestOutputNeverReplacesTheInput(t *testing.T) {
	dump := rig.Dump(t, 3, 1, "v")
	before := rig.Content(dump)
	rig.Start(t, "run", "--detections", dump, "--out", dump).Exits(2)
	if rig.Content(dump) != before {
		t.Error("the dump has changed")
	}
}

func TestFlagsComeFromTheEnvironment(t *testing.T) {
	t.Setenv("ROADSTREAM_RIG", "van7")
	t.Setenv("ROADSTREAM_DETECTIONS", rig.Dump(t, 2, 1, "front"))
	if out := rig.Run(t, "run").Stdout.String(); !strings.Contains(out, "van7-front") || !strings.Contains(out, "#1 pedestrian, moving away") {
		t.Errorf("it printed:\n%s", out)
	}
}

func TestSinkFollowsABrokerThatComesBackEmpty(t *testing.T) {
	broker, url := rig.Broker(t)
	dump, out := rig.Dump(t, 20, 2, "v"), filepath.Join(t.TempDir(), "e.jsonl")
	rig.Start(t, "sink", "--nats", url, "--out", out)
	rig.Run(t, "run", "--nats", url, "--detections", dump)
	first := rig.AwaitEnd(t, out, 1)

	broker.Kill()
	rig.Broker(t, "--listen", strings.TrimPrefix(url, "nats://"))
	rig.Run(t, "run", "--nats", url, "--detections", dump)
	rig.Same(t, rig.AwaitEnd(t, out, 2)[len(first):], first)
}
