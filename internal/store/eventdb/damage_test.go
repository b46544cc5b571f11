package eventdb

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"roadstream/event"
)

const pageSize = 4096

// withBlankPage copies a database, and blanks the middle one of some pages of a table or an index.
func withBlankPage(t *testing.T, path, name, kind string) string {
	t.Helper()
	pages := strings.Split(value(t, path, fmt.Sprintf(`SELECT group_concat(pageno ORDER BY path) FROM dbstat
		WHERE name = '%s' AND pagetype = '%s'`, name, kind)), ",")
	page, _ := strconv.Atoi(pages[len(pages)/2])
	content, err := os.ReadFile(path)
	clear(content[(page-1)*pageSize:][:pageSize])
	copied := filepath.Join(t.TempDir(), "e.sqlite")
	must(t, err, os.WriteFile(copied, content, 0o600))
	return copied
}

func threeDrives() []*event.Event {
	return slices.Concat(drive("a", newYear, 60, 9), drive("b", newYear, 60, 9), drive("c", newYear, 60, 9))
}

func TestReadingGoesAroundDamageAndNamesIt(t *testing.T) {
	events := threeDrives()
	read := func(path string, q Query) (got []*event.Event, failure error) {
		for e, err := range Select(path, q) {
			if failure = err; err == nil {
				got = append(got, e)
			}
		}
		return got, failure
	}
	packed := stored(t, events)
	for table, path := range map[string]string{"event_rows": packed, "events": storedAsVersion2(t, events)} {
		damaged := withBlankPage(t, path, table, "leaf")
		onPage, _ := strconv.Atoi(value(t, path, `SELECT ncell FROM dbstat WHERE name = '`+table+`' AND pagetype = 'leaf'
			ORDER BY path LIMIT 1 OFFSET (SELECT count(*) / 2 FROM dbstat WHERE name = '`+table+`' AND pagetype = 'leaf')`))
		got, err := read(damaged, Query{})
		first := 0
		for first < len(got) && inJSON(got[first]) == inJSON(events[first]) {
			first++
		}
		if lines(got) != lines(slices.Concat(events[:first], events[first+onPage:])) {
			t.Errorf("%s gives %d of %d events, and %d were on the page", table, len(got), len(events), onPage)
		}
		for _, beside := range []*event.Event{events[first-1], events[first+onPage]} {
			if !IsCorrupt(err) || !strings.Contains(err.Error(), fmt.Sprintf("van/b (run b, seq %d)", beside.Seq)) {
				t.Errorf("%s: %v does not name seq %d", table, err, beside.Seq)
			}
		}
		if got, err := read(damaged, Query{Runs: []string{"c"}}); err != nil || len(got) != len(events)/3 {
			t.Errorf("%s: another drive gives %d events, and %v", table, len(got), err)
		}
	}
	got, err := read(withBlankPage(t, packed, "events_by_type", "internal"), Query{Types: []event.Type{event.Alert}})
	if len(got) != 3 || !IsCorrupt(err) {
		t.Errorf("without its index it gives %d alerts, and %v", len(got), err)
	}
	if got, err := read(withBlankPage(t, packed, "event_rows", "internal"), Query{}); len(got) > 0 || !IsCorrupt(err) {
		t.Errorf("without its root it gives %d events, and %v", len(got), err)
	}
}

func TestChecksOfALargeDatabaseComeRoundToAllOfIt(t *testing.T) {
	defer func(size uint64, share, newest int) { maxChecked, checkShare, checkNewest = size, share, newest }(
		maxChecked, checkShare, checkNewest)
	maxChecked, checkShare, checkNewest = 0, 60, 10
	path := stored(t, threeDrives())
	turnsToFind := func(path string) int {
		for turn := 1; turn <= 5; turn++ {
			if err := Check(path); IsCorrupt(err) {
				return turn
			} else if err != nil {
				t.Fatal(err)
			}
			d, err := Open(path)
			must(t, err)
			must(t, d.PassCheckTurn(), d.Close())
		}
		return 0
	}
	for name, atOnce := range map[string]bool{"runs": true, "tubes": true, "event_rows": false} {
		if turn := turnsToFind(withBlankPage(t, path, name, "leaf")); turn == 0 || atOnce != (turn == 1) {
			t.Errorf("a blank page of %s is found at turn %d", name, turn)
		}
	}
	if turn := turnsToFind(path); turn != 0 || value(t, path, "SELECT next_id FROM check_turn") != "61" {
		t.Errorf("a sound database fails at turn %d, or its four shares do not begin again", turn)
	}
}
