package incidents_test

import (
	"path/filepath"
	"strings"
	"testing"

	"roadstream/test/rig"
)

func TestOtherRulesNeedNoNewRun(t *testing.T) {
	folder := t.TempDir()
	in := func(name string) string { return filepath.Join(folder, name) }
	rig.FFmpeg(t, "-f", "lavfi", "-i", "testsrc=size=64x48:rate=12", "-frames:v", "12", "-vf", "pad=96:48:16:0", "-c:v", "png", in("barred.mov"))
	rules := rig.File(t, "rules.txt", "rule Right\n  when x > 0.7 and width > 0.1\n")
	run := []string{"run", in("barred.mov"), "--model", rig.Model(t), "--size", "64x48", "--threshold", rig.Threshold}
	rig.Run(t, append(run, "--out", in("old.sqlite"), "--out", in("old.jsonl"))...)
	rig.Run(t, append(run, "--out", in("new.jsonl"), "--watch", rules, "--safety")...)
	want := rig.Events(t, in("new.jsonl"))
	table := rig.Run(t, "incidents", in("new.jsonl")).Stdout.String()
	if !strings.Contains(table, "Right") || want[0].Setup.Picture == nil {
		t.Fatalf("the new run has the picture %v, and the incidents:\n%s", want[0].Setup.Picture, table)
	}

	piped := rig.Command("incidents", "-", "--watch", rules, "--safety")
	piped.Stdin = strings.NewReader(rig.Content(in("old.jsonl")))
	got, err := piped.Output()
	rig.Must(t, err)
	stored := rig.Run(t, "incidents", in("old.sqlite"), "--watch", rules, "--safety", "--store").Stdout.String()
	if string(got) != table || stored != table {
		t.Errorf("got\n%s\nand\n%s\nwant\n%s", got, stored, table)
	}
	rig.Same(t, rig.Parse(t, rig.Run(t, "events", in("old.sqlite"), "--source", want[0].Source).Stdout.String()), want)

	rig.Start(t, "incidents", in("old.sqlite"), "--store").Exits(2)
	rig.Start(t, "incidents", in("old.jsonl"), "--safety", "--store").Exits(2)
}
