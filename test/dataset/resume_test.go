package dataset

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"roadstream/test/rig"
)

func outputs(folder string) []string {
	return []string{"--out", folder + "/d.txt", "--out", folder + "/e.jsonl"}
}

// startUntil starts a replay, and returns once a video has reached its dump.
func startUntil(t *testing.T, folder, model, out, video string) *rig.Process {
	t.Helper()
	run := rig.Start(t, replay(folder, model, outputs(out)...)...)
	rig.Await(t, video+" in the dump", func() bool { return strings.Contains(rig.Content(out+"/d.txt"), video+",") || run.Exited() })
	return run
}

func wantSame(t *testing.T, got, want string) {
	t.Helper()
	if dump := rig.Content(got + "/d.txt"); dump == "" || dump != rig.Content(want+"/d.txt") {
		t.Error("the dump is not that of a replay in one go")
	}
	rig.Same(t, rig.Events(t, got+"/e.jsonl"), rig.Events(t, want+"/e.jsonl"))
	if left, _ := os.ReadDir(got); len(left) != 2 {
		t.Errorf("the replay left %v", left)
	}
}

func TestAnInterruptedReplayGivesTheSameOutput(t *testing.T) {
	t.Parallel()
	folder := newDataset(t, video{"first", "s", 9, "videos"}, video{"second", "s", 60, "rgb-images"},
		video{"third", "s", 60, "videos"}, video{"last", "s", 9, "videos"})
	model, calm, troubled := rig.Model(t), t.TempDir(), t.TempDir()
	rig.Run(t, replay(folder, model, outputs(calm)...)...)

	run := startUntil(t, folder, model, troubled, "second")
	run.Signal(syscall.SIGINT)
	run.Exits(1)
	run.Says("paused before the end")

	run = startUntil(t, folder, model, troubled, "third")
	run.Kill()
	run.Exits(-1)

	run = rig.Run(t, replay(folder, model, outputs(troubled)...)...)
	run.Says(`already replayed source=first\n.*already replayed source=second\n`)
	var frames int
	if _, err := fmt.Sscan(run.Says(`source_frames=(\d+)`), &frames); err != nil || frames > 60+9 {
		t.Errorf("the last attempt went through %d frames, more than its two videos have", frames)
	}
	wantSame(t, troubled, calm)
}

func TestAChangedVideoKeepsItsPlace(t *testing.T) {
	t.Parallel()
	folder := newDataset(t, video{"first", "s", 9, "videos"}, video{"second", "s", 60, "videos"})
	model, calm, troubled := rig.Model(t), t.TempDir(), t.TempDir()
	run := startUntil(t, folder, model, troubled, "second")
	run.Kill()
	run.Exits(-1)

	film(t, 9, "hflip", folder+"/videos/first.mp4")
	rig.Run(t, replay(folder, model, outputs(troubled)...)...)
	rig.Run(t, replay(folder, model, outputs(calm)...)...)
	wantSame(t, troubled, calm)
}

func TestVideosTakeTurnsWithTheDecoder(t *testing.T) {
	t.Parallel()
	var videos []video
	for i := range 4 {
		videos = append(videos, video{fmt.Sprint("v", i), "s", 12, "videos"})
	}
	run := rig.Start(t, replay(newDataset(t, videos...), rig.Model(t))...)
	most := 0
	rig.Await(t, "the replay to end", func() bool {
		most = max(most, children(run))
		return run.Exited()
	})
	if run.Exits(0); most != 1 {
		t.Errorf("saw %d decoders at once, want 1", most)
	}
}

func children(parent *rig.Process) (count int) {
	paths, _ := filepath.Glob("/proc/[0-9]*/status")
	for _, path := range paths {
		if strings.Contains(rig.Content(path), fmt.Sprintf("\nPPid:\t%d\n", parent.PID())) {
			count++
		}
	}
	return count
}
