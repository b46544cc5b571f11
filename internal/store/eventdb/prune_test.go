package eventdb

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"roadstream/event"
)

func planOf(t *testing.T, path string, before time.Time, trustClock bool) []Pruning {
	t.Helper()
	r, err := OpenReader(path)
	must(t, err)
	plan, err := r.PlanPruning(before, trustClock)
	must(t, err, r.Close())
	return plan
}

func pruneAll(path string) error {
	d, err := Open(path)
	if err != nil {
		return err
	}
	defer d.Close()
	plan, err := d.PlanPruning(time.Now(), true)
	for i := 0; i < len(plan) && err == nil; i++ {
		err = d.Prune(plan[i])
	}
	return err
}

func TestPruningDropsOnlyFramesAwayFromIncidents(t *testing.T) {
	located, unlocated := drive("gps", newYear, 900, 241, 301), drive("none", newYear, 240, 1)
	for _, e := range unlocated {
		e.Position = nil
	}
	events := slices.Concat(located, unlocated)
	path := stored(t, events)
	const derived = `SELECT (SELECT group_concat(last_frame) FROM tubes) || (SELECT group_concat(metres) FROM run_summaries)`
	size, tables, plan := sizeOf(t, path), value(t, path, derived), planOf(t, path, time.Now(), false)
	must(t, pruneAll(path))

	want := slices.DeleteFunc(slices.Clone(events), func(e *event.Event) bool {
		if e.Run == "none" {
			return e.Type == event.Frame && e.Offset > 6
		}
		return e.Type == event.Frame && (e.Offset < 15 || e.Offset > 31) && e.Frame%12 != 1
	})
	got := readAll(t, path)
	for _, e := range got {
		if e.Setup != nil {
			if value(t, path, "SELECT pruned || ' ' || (setup ->> 'pruned') FROM runs WHERE run = '"+e.Run+"'") !=
				fmt.Sprint(e.Setup.Pruned, e.Setup.Pruned) || e.Setup.Pruned == 0 {
				t.Errorf("%s does not say that it is pruned", e.Run)
			}
			e.Setup.Pruned = 0
		}
	}
	if lines(got) != lines(want) || value(t, path, derived) != tables {
		t.Errorf("it leaves %d events, want %d, and the other tables as they were", len(got), len(want))
	}
	if dropped := len(events) - len(got); plan[0].Drop+plan[1].Drop != dropped {
		t.Errorf("the plan was %v, and %d were dropped", plan, dropped)
	}
	if freed, planned := size-sizeOf(t, path), int64(plan[0].Bytes+plan[1].Bytes); freed < planned*3/4 || freed > planned*5/4 {
		t.Errorf("it gave back %d of %d bytes, and planned %d", freed, size, planned)
	}
	if again := planOf(t, path, time.Now(), true); len(again) > 0 {
		t.Errorf("%v is left", again)
	}
}

func TestADriveIsPrunedOnlyIfItIsOldAndSettled(t *testing.T) {
	const frames = 24
	cutoff, unfinished := newYear.Add(time.Hour), drive("unfinished", newYear, frames)
	events := slices.Concat(
		drive("old", newYear, frames), drive("old, no clock", time.Time{}, frames),
		drive("reset clock", newYear.AddDate(-25, 0, 0), frames), drive("no clock", time.Time{}, frames),
		drive("ends later", cutoff.Add(-time.Second), frames), drive("owed", newYear, frames),
		unfinished[:len(unfinished)-1], drive("headless", newYear, frames)[1:])
	path := stored(t, events)
	value(t, path, fmt.Sprintf(`UPDATE runs SET stored = %d + iif(run IN ('reset clock', 'no clock'), 1, -1);
		INSERT INTO outbox (target, run, seq) VALUES ('http://hook', 'owed', 3)`, cutoff.UnixMicro()))
	for trustClock, want := range map[bool][]string{
		false: {"", "", StoredRecently, StoredRecently, Owed, Unfinished, Headless},
		true:  {"", "", "", Timeless, Owed, Unfinished, Headless},
	} {
		var got []string
		for _, p := range planOf(t, path, cutoff, trustClock) {
			got = append(got, p.Spared)
		}
		if !slices.Equal(got, want) {
			t.Errorf("trusting the clock is %t: got %q, want %q", trustClock, got, want)
		}
	}
	old := storedAsVersion2(t, drive("old", newYear, frames))
	if planOf(t, old, cutoff, false)[0].Spared != StoredRecently || planOf(t, old, cutoff, true)[0].Drop != frames-2 {
		t.Error("a database of version 2 gets another plan")
	}
}
