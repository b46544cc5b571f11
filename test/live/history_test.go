package live_test

import (
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"roadstream/event"
	"roadstream/test/rig"
)

func run(t *testing.T, model string, arguments ...string) *rig.Process {
	t.Helper()
	return rig.Start(t, slices.Concat([]string{
		"run", "--model", model, "--size", rig.Tiny, "--threshold", rig.Threshold, "--max-lag", "1m",
	}, arguments)...)
}

func TestALiveRunIsNeverReplaced(t *testing.T) {
	t.Parallel()
	model, video := rig.Model(t), rig.Video(t, "v.mp4", 8)
	for name, flags := range map[string][]string{"e.jsonl": nil, "e.msgpack": nil, "{source}.jsonl": {"--rotate-size", "20kB"}} {
		folder := t.TempDir()
		flags = append(flags, "--out", filepath.Join(folder, name), video)
		history := func() (all string) {
			paths, _ := filepath.Glob(folder + "/*" + filepath.Ext(name))
			for _, path := range paths {
				all += rig.Content(path)
			}
			return all
		}
		run(t, model, flags...).Exits(0) // so that the live run is not the first in the file
		run(t, model, append(flags, "--live")...).Exits(0)
		before := history()

		replay := run(t, model, flags...)
		replay.Exits(1)
		replay.Says("holds a live run")
		if history() != before {
			t.Errorf("%s: a refused run changed it", name)
		}
		run(t, model, append(flags, "front=rtsp://u:pa/ss@127.0.0.1:1/front")...).Exits(1)
		if added, kept := strings.CutPrefix(history(), before); !kept || added == "" {
			t.Errorf("%s: a run whose camera was skipped did not add to it", name)
		}
	}
}

func TestAKilledRunEndsUnderOtherSources(t *testing.T) {
	t.Parallel()
	model, out := rig.Model(t), filepath.Join(t.TempDir(), "e.jsonl")
	old := run(t, model, "old="+rig.Video(t, "long.mp4", 720), "--live", "--out", out, "--out", "-")
	rig.Await(t, "a tube, and a bookmark after it", func() bool {
		events := rig.Events(t, out)
		return len(rig.OfType(events, event.Start)) > 0 && events[len(events)-1].Offset > 2
	})
	old.Kill()
	next := run(t, model, "new="+rig.Video(t, "short.mp4", 8), "--live", "--out", out, "--out", "-")
	next.Exits(0)

	events := rig.Events(t, out)
	rig.Sound(t, events)
	ends := rig.Where(events, (*event.Event).EndsRun)
	if len(ends) != 2 || ends[0].Source != "old" || ends[0].State != event.Failed || ends[1].State != event.Finished {
		t.Errorf("the runs ended as %+v", ends)
	}
	if first := rig.Parse(t, next.Stdout.String())[0]; first.Source != "old" || first.Seq == 1 {
		t.Errorf("standard output went on from seq %d of %s", first.Seq, first.Source)
	}
	if left, _ := filepath.Glob(out + "?*"); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}

// GNU timeout signals its child, and then the child's group.
func TestTwoSignalsTogetherCountAsOne(t *testing.T) {
	t.Parallel()
	w := watch(t, "cam=rtsp://127.0.0.1:1/none")
	w.offline("cam", "")
	w.Signal(syscall.SIGTERM)
	time.Sleep(10 * time.Millisecond)
	w.Signal(syscall.SIGTERM)
	w.finished()
}
