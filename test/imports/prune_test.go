package imports

import (
	"os"
	"strings"
	"testing"

	"roadstream/internal/support/output"
	"roadstream/test/rig"
)

func TestPrunedFootageIsStillHeld(t *testing.T) {
	f := newFleet(t, "e.sqlite")
	f.add(f.dump("a"))
	path := f.path("e.sqlite")
	whole := rig.Content(path)
	prune := func(status int, says string, flags ...string) string {
		t.Helper()
		p := rig.Start(t, append([]string{"prune", path, "--older-than"}, flags...)...)
		p.Exits(status)
		p.Says(says)
		return p.Stdout.String()
	}
	prune(0, "imported or upgraded more recently", "90d", "--yes")
	prune(2, "not an age", "soon")
	if plan := prune(2, "give --yes", "0d"); !strings.Contains(plan, "drops 30 frame events") {
		t.Errorf("the plan is %q", plan)
	}
	rig.Run(t, "prune", path, "--older-than", "0d", "--dry-run")
	var importing output.Claims
	rig.Must(t, importing.Add(path))
	prune(1, "is writing to it", "0d", "--yes")
	importing.Release()
	if rig.Content(path) != whole {
		t.Fatal("the database has changed")
	}

	prune(0, "pruned drives=1", "0d", "--yes")
	events := rig.Run(t, "events", path)
	if said := events.Stderr.String(); !strings.Contains(said, "is pruned") || strings.Contains(said, "not here") ||
		strings.Contains(events.Stdout.String(), `"type":"frame"`) {
		t.Errorf("events still has frames, or says %s", said)
	}

	// It also survives being copied out of a damaged file. The third page is the table runs.
	content := []byte(rig.Content(path))
	clear(content[2*4096:][:4096])
	rig.Must(t, os.WriteFile(path, content, 0o600))
	f.start(f.dump("a")).Exits(1)
	again := f.start(f.dump("a"))
	again.Exits(0)
	again.Says("nothing new")
	if rig.Run(t, "events", path).Stdout.String() != events.Stdout.String() {
		t.Error("the import has changed the pruned drive")
	}
}
