package eventdb

import (
	"math"
	"slices"
	"testing"
	"time"
)

// A killed import leaves rows for its files, and for the runs that a server has had whole.
func TestOnlyAServerThatLacksSomeOfARunIsOwedIt(t *testing.T) {
	path := stored(t, slices.Concat(drive("owed", newYear, 24), drive("paid", newYear, 24), drive("filed", newYear, 24)))
	d, err := Open(path)
	must(t, err)
	defer d.Close()
	must(t, d.SaveOutbox(map[string]map[string]uint64{
		"https://example.com 01234567 ": {"owed": 3, "paid": math.MaxInt64}, "other.jsonl": {"filed": 0},
	}))
	plan, err := d.PlanPruning(time.Now(), true)
	if must(t, err); len(plan) != 3 {
		t.Fatalf("the plan is %+v", plan)
	}
	for _, p := range plan {
		owed, err := d.IsOwed(p.Run)
		if must(t, err); owed != (p.Run == "owed") || owed != (p.Spared == Owed) {
			t.Errorf("the run %q is owed: %t, and is spared because %q", p.Run, owed, p.Spared)
		}
	}
}
