package live_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"roadstream/test/rig"
)

func TestAKilledCamerasIncidentHasItsClip(t *testing.T) {
	t.Parallel()
	server, folder := rig.MediaMTX(t, ""), t.TempDir()
	rig.Publish(t, server.URL("cam"), "160x120")
	events, clips := filepath.Join(folder, "events.jsonl"), filepath.Join(folder, "clips")
	run := rig.Start(t, "run", "cam="+server.URL("cam"), "--max-lag", "1m", "--out", events, "--clips", clips,
		"--model", rig.Model(t), "--size", rig.Tiny, "--threshold", rig.Threshold,
		"--watch", rig.File(t, "rules.txt", "rule Present\n  when x >= 0\n"))
	rig.Await(t, "an incident and its clip", func() bool {
		kept, _ := filepath.Glob(filepath.Join(clips, "cam_*_low_*.mkv"))
		return len(kept) > 0 && len(rig.Content(kept[0])) > 20_000 && strings.Contains(rig.Content(events), `"violation"`)
	})
	run.Kill()

	// The run's first lines, up to its first incident.
	lines := rig.Content(events)
	raised := strings.Index(lines, `"violation"`)
	first := rig.File(t, "first.jsonl", lines[:raised+strings.Index(lines[raised:], "\n")+1])
	moved, drawn := filepath.Join(t.TempDir(), "van"), t.TempDir()
	rig.Must(t, os.Rename(clips, moved))
	rig.Run(t, "incidents", first, "--clips", drawn, "--footage", filepath.Dir(moved))
	if made, _ := filepath.Glob(filepath.Join(drawn, "cam_*")); len(made) != 2 {
		t.Errorf("want a still and a video, not %q", made)
	}

	dropped := rig.Start(t, "incidents", first, "--clips", drawn, "--footage", t.TempDir())
	dropped.Says("(there is no clip of this moment)")
}
