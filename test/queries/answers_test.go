package queries_test

import (
	"database/sql"
	"encoding/json"
	"errors"
	"log"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"roadstream/event"
	"roadstream/internal/review"
	"roadstream/internal/review/recheck"
	"roadstream/internal/review/report"
	"roadstream/internal/store/eventdb"
	"roadstream/internal/store/eventfile"
	"roadstream/internal/support/output"
	"roadstream/internal/watch"
	"roadstream/test/rig"
)

func logOf(do func()) string {
	var said rig.Text
	log.SetOutput(&said)
	defer log.SetOutput(os.Stderr)
	do()
	return said.String()
}

func execute(t *testing.T, path, statements string) {
	db, err := sql.Open("sqlite", path)
	rig.Must(t, err)
	_, err = db.Exec(statements)
	rig.Must(t, err, db.Close())
}

// listed returns the sources and rules of a query's incidents, and its warnings.
func listed(t *testing.T, path string, query report.Query) (rows, warnings string) {
	warnings = logOf(func() {
		found, err := report.Read(t.Context(), path, query)
		rig.Must(t, err)
		found.Warn()
		for _, row := range found.Rows {
			rows += row.Source + " " + row.Rule + ";"
		}
	})
	return rows, warnings
}

// mixed is a drive that failed, one that is unfinished, one without a clock or GPS, and then sound ones.
func mixed(number int) []*event.Event {
	events := drive(number, 5*fps, 1)
	switch number {
	case 0:
		events[len(events)-1].State = event.Failed
	case 1:
		events = events[:len(events)-1]
	case 2:
		events[0].Setup.Watch = []event.WatchRule{{Name: "Hard braking"}}
		for _, e := range events {
			e.Time, e.Position = 0, nil
		}
	}
	return events
}

func TestATimeHasItsIncidentsAndItsWarningsInAnyVersion(t *testing.T) {
	path := archive(t, 6, mixed)
	var pages []string
	for _, change := range []string{"", "DROP TABLE run_summaries; DROP TABLE item_rows; DROP INDEX runs_by_source; PRAGMA user_version = 2"} {
		execute(t, path, change)
		for _, c := range []struct {
			since, until       time.Duration
			rows, says, silent string
		}{
			{10 * time.Minute, 20 * time.Minute, "", "this run failed", "has no end"}, // its footage goes on
			{3*time.Hour + 2*time.Second, 4 * time.Hour, "van-0003 Near;van-0004 Near;", "has no end", "this run failed"},
			{90 * time.Hour, 99 * time.Hour, "", "had no GPS", "this run failed"},
		} {
			query := report.Query{Since: momentOf(t, firstDay.Add(c.since)), Until: momentOf(t, firstDay.Add(c.until))}
			if rows, said := listed(t, path, query); rows != c.rows || !strings.Contains(said, c.says) || strings.Contains(said, c.silent) {
				t.Errorf("from %v to %v there are %q, with:\n%s", c.since, c.until, rows, said)
			}
		}
		library, err := review.Open(t.Context(), path)
		rig.Must(t, err)
		drives, older := library.NewestDrives(2, "run0", "")
		if len(drives) != 3 || older != 4 || drives[0].State != event.Failed || math.Abs(*drives[2].Distance-55) > 1 {
			t.Errorf("there are %d drives, and %d older ones", len(drives), older)
		}
		text, err := json.Marshal(drives)
		rig.Must(t, err, library.Close())
		pages = append(pages, string(text))
	}
	if pages[0] != pages[1] {
		t.Errorf("version 3 lists\n%s\nand version 2\n%s", pages[0], pages[1])
	}
}

func TestATimeWithoutADriveIsNoAllClear(t *testing.T) {
	path := archive(t, 1, func(number int) []*event.Event { return drive(number, 1, 1) })
	if _, said := listed(t, path, report.Query{Since: momentOf(t, firstDay.AddDate(1, 0, 0))}); !strings.Contains(said, "no drive is of that time") {
		t.Errorf("it says %q", said)
	}
}

func rulesOf(t *testing.T, text string, safety bool) *watch.File {
	rules, err := watch.Load(rig.File(t, "rules.txt", text), safety)
	rig.Must(t, err)
	return &rules
}

func TestARecheckSaysWhatADriveLacks(t *testing.T) {
	rules := rulesOf(t, "rule Shaken\n agent none\n when acceleration > 3\n", true)
	for says, events := range map[string][]*event.Event{
		`does not score miss, so a watch rule can flag nothing rule="Collision`: drive(0, 2, 1),
		"does not score locked":                    drive(0, 2, 1),
		"does not score VehLane":                   measured(drive(0, 2, 1)),
		"could not judge the acceleration rule=Sh": measured(mixed(2)),
		"filtered, pruned or damaged":              slices.Delete(drive(0, 9, 1), 4, 8),
	} {
		path := archive(t, 1, func(int) []*event.Event { return events })
		if _, said := listed(t, path, report.Query{Rules: rules}); !strings.Contains(said, says) {
			t.Errorf("want %q, not:\n%s", says, said)
		}
	}
}

func TestStoringLeavesAloneWhatItWouldHarm(t *testing.T) {
	path := archive(t, 7, mixed)
	execute(t, path, `UPDATE runs SET pruned = 1 WHERE run = 'run3'; INSERT INTO outbox VALUES ('http://hook', 'run4', 1);
		DELETE FROM events WHERE run = 'run5' AND seq = 9`)
	store := func(text string) error {
		return recheck.Store(t.Context(), path, eventdb.Scope{}, *rulesOf(t, text, false))
	}
	const wide = "rule Wide\n when width > 0.2\nrule Low\n when y > 0.4\n"
	const nowBlind = "rule Wide\n agent bus\nrule Low\n when y > 0.4\n"
	var writer output.Claims
	rig.Must(t, writer.Add(path))
	if err := store(wide); !errors.Is(err, output.ErrClaimed) {
		t.Errorf("beside a writer, it gives %v", err)
	}
	writer.Release()
	said := logOf(func() { rig.Must(t, store(wide), store("rule Blind\n agent bus\n"), store(nowBlind)) })
	for _, why := range []string{"is unfinished", "is pruned", "still owed", "are not here", "can flag anything", "now needs", "drives=3 left_alone=4"} {
		if !strings.Contains(said, why) {
			t.Errorf("want %q, not:\n%s", why, said)
		}
	}
	rows, _ := listed(t, path, report.Query{})
	if strings.Count(rows, "Near") != 4 || strings.Count(rows, "Wide") != 3 || !strings.Contains(rows, "van-0006 Low") {
		t.Errorf("the incidents are %s", rows)
	}
	db, err := eventdb.OpenReader(path)
	rig.Must(t, err)
	defer db.Close()
	if summary, err := db.Summary("run6"); err != nil || summary.Incidents != 2 || summary.Serious != 0 || !summary.Ended {
		t.Errorf("the summary is %+v, with %v", summary, err)
	}
}

func TestADriveIsReplacedWholeOrNotAtAll(t *testing.T) {
	events := drive(0, 9, 1)
	path := archive(t, 1, func(int) []*event.Event { return events })
	db, err := eventdb.Open(path)
	rig.Must(t, err)
	broken := errors.New("broken")
	err = db.Replace("run0", func(yield func(*event.Event, error) bool) { _ = yield(events[0], nil) && yield(nil, broken) })
	if rig.Must(t, db.Close()); !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
	var kept []*event.Event
	for e, err := range eventfile.Read(path) {
		rig.Must(t, err)
		kept = append(kept, e)
	}
	rig.Same(t, kept, events)
}
