package review

import (
	"testing"
	"time"

	"roadstream/internal/store/eventdb"
	"roadstream/test/rig"
)

func TestAPrunedDriveKeepsItsRouteAndItsIncidentsFrames(t *testing.T) {
	path := save(t, ".sqlite", generate("r", 40*fps))
	before := open(t, path).Drives()[0]
	db := must(eventdb.Open(path))
	rig.Must(t, db.Prune(must(db.PlanPruning(time.Now(), true))[0]), db.Close())

	l := open(t, path)
	after := l.Drives()[0]
	if !after.Setup.IsPruned() || *after.Distance != *before.Distance || after.Length != before.Length ||
		after.Gaps != before.Gaps || after.Incidents != before.Incidents {
		t.Errorf("the drive was %+v, and is %+v", before, after)
	}
	if lines := must(l.Route(after.ID)).Lines; len(lines) != 2 || len(lines[1]) != 10 {
		t.Errorf("the route is %v, want a point for each of the last ten seconds", lines)
	}
	if near, far := must(l.Frames(after.ID, 3, 8)), must(l.Frames(after.ID, 30, 35)); len(near) != 5*fps || len(far) != 5 {
		t.Errorf("it has %d frames around its incident, and %d far from it", len(near), len(far))
	}
}
