package load_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"roadstream/internal/research/bench"
	"roadstream/test/rig"
)

func TestBenchMeasuresEveryStage(t *testing.T) {
	scratch := t.TempDir()
	command := rig.Command("bench", "--model", rig.Model(t), "--device", "cpu", "--in-flight", "2",
		"--video", rig.Video(t, "a=b.mp4", 12), "--stride", "4", "--duration", "1ms", "--json")
	command.Env = append(command.Env, "TMPDIR="+scratch)
	p := rig.StartCommand(t, command)
	p.Exits(0)

	var r struct {
		bench.Report
		bench.Capacity
	}
	rig.Must(t, json.Unmarshal([]byte(p.Stdout.String()), &r))
	if d := r.Detect; d.Frames != 2*4 || d.InFlight != 2 || d.PeakMemory == 0 || !strings.Contains(d.Name, "I3D") {
		t.Errorf("want one clip in each of two lanes, got %+v", d)
	}
	if in := r.Ingest; in.Frames == 0 || in.FFmpeg.Frames != in.Frames || in.Ratio <= 0 {
		t.Errorf("ingest: %+v, and ffmpeg: %+v", in, in.FFmpeg)
	}
	if r.Events.Frames == 0 || r.PeakFLOPS <= 0 || r.Cameras <= 0 || r.Cameras > r.Detect.FramesPerSecond/12 {
		t.Errorf("got %+v", r)
	}
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		t.Errorf("it left %v behind", left)
	}
}

func TestBenchRefusesBeforeItMeasures(t *testing.T) {
	for _, c := range []struct {
		flags  []string
		status int
		says   string
	}{
		{[]string{"--open", "--model", "m.pth"}, 2, "not both"},
		{[]string{"--stride", "9"}, 2, "--stride must be"},
		{[]string{"--video", t.TempDir()}, 2, "must be a file"},
		{[]string{"--video", rig.File(t, "empty.mp4", "")}, 1, "empty.mp4: the file is empty"},
	} {
		p := rig.Start(t, append([]string{"bench"}, c.flags...)...)
		p.Exits(c.status)
		if log := p.Stderr.String(); !strings.Contains(log, c.says) || strings.Contains(log, "measuring") {
			t.Errorf("%v: %s", c.flags, log)
		}
	}
}
