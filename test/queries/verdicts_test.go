package queries_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"roadstream/event"
	"roadstream/internal/review"
	"roadstream/internal/review/report"
	"roadstream/internal/store/eventdb"
	"roadstream/internal/store/verdict"
	"roadstream/sink"
	"roadstream/test/rig"
)

// filmed is a drive whose file can be told again by its name and its sample.
func filmed(run string, alerts ...alert) []*event.Event {
	events := withAlerts(drive(0, 40*fps, 1), "van", alerts...)
	events[0].Setup.Files[0].ID, events[0].Setup.Files[0].Sample = "content-0930", "aaabbbccc...eee"
	for _, e := range events {
		e.Run = run
	}
	return events
}

// judged is an archive whose item at 10 s is real, and whose item at 20 s is false.
func judged(t *testing.T) string {
	path := archive(t, 1, func(int) []*event.Event {
		return filmed("first", alert{"Crash", event.Critical, 10, 12}, alert{"Near", event.Low, 20, 21})
	})
	library, err := review.Open(t.Context(), path)
	rig.Must(t, err)
	items := itemsOf(t, library, review.InboxQuery{})
	judge(t, library, items[0], verdict.Real, "hit")
	judge(t, library, items[1], verdict.False, "shadow")
	rig.Must(t, library.Close())
	return path
}

// reimport does what --redo does: it adds a run, and takes the first out.
func reimport(t *testing.T, path string, events []*event.Event) {
	db, err := eventdb.Open(path)
	rig.Must(t, err)
	for _, e := range events {
		rig.Must(t, db.Add(e))
	}
	rig.Must(t, db.Replace("first", func(func(*event.Event, error) bool) {}), db.Close())
}

func verdictsIn(t *testing.T, path string) (all string) {
	library, err := review.Open(t.Context(), path)
	rig.Must(t, err)
	defer library.Close()
	for _, item := range itemsOf(t, library, review.InboxQuery{}) {
		all += fmt.Sprintf("%v %s %q%s; ", item.Start, item.Verdict, item.Note, map[bool]string{true: " gone"}[item.Gone])
	}
	return all
}

const asJudged = `10 real "hit"; 20 false "shadow"; `

func TestAVerdictFollowsItsFootage(t *testing.T) {
	same := []alert{{"Crash", event.Critical, 10, 12}, {"Near", event.Low, 20, 21}}
	for name, c := range map[string]struct {
		alerts []alert
		change func(*event.File)
		want   string
	}{
		"imported again":  {same, func(*event.File) {}, asJudged},
		"renamed":         {same, func(f *event.File) { f.ID, f.Path = "content", "/moved.mp4" }, asJudged},
		"a better copy":   {same, func(f *event.File) { f.ID, f.Sample = "whole-0930", "aaabbbcccdddeeefff" }, asJudged},
		"after a new one": {[]alert{{"Crash", event.Critical, 25, 27}, {"Near", event.Low, 35, 36}}, func(f *event.File) { f.Offset = 15 }, `25 real "hit"; 35 false "shadow"; `},
		"a namesake":      {same[:1], func(f *event.File) { f.ID, f.Sample = "other-0930", "xxxyyyzzz" }, `10  ""; 10 real "hit" gone; 20 false "shadow" gone; `},
		"other rules":     {[]alert{{"Close", event.High, 11, 15}}, func(*event.File) {}, `11 real "hit"; 20 false "shadow" gone; `},
		"more severe":     {[]alert{{"Crash", event.Critical, 20, 22}}, func(*event.File) {}, `20  "shadow"; 10 real "hit" gone; `},
		"joined":          {[]alert{{"Long", event.High, 9, 22}}, func(*event.File) {}, `9 real "hit\nshadow"; `},
	} {
		path, events := judged(t), filmed("again", c.alerts...)
		c.change(&events[0].Setup.Files[0])
		reimport(t, path, events)
		if got := verdictsIn(t, path); got != c.want {
			t.Errorf("%s: the inbox has %s, want %s", name, got, c.want)
		}
	}
}

func TestHalfOfASplitItemAndAGoneOneCanBeJudgedAgain(t *testing.T) {
	path := judged(t)
	reimport(t, path, filmed("again", alert{"A", event.High, 9, 10}, alert{"B", event.Low, 12, 13}))
	library := open(t, path)
	items := itemsOf(t, library, review.InboxQuery{})
	judge(t, library, items[0], verdict.Unsure, "")
	judge(t, library, judge(t, library, items[1], "", ""), verdict.Real, "undone")
	if got, want := verdictsIn(t, path), `9 unsure ""; 20 real "undone" gone; 12 real "hit"; `; got != want {
		t.Errorf("the inbox has %s, want %s", got, want)
	}
	log, err := eventdb.VerdictsOf(path).Read(nil)
	rig.Must(t, err)
	if !slices.ContainsFunc(log.Rows, func(row *verdict.Row) bool { return row.Note == "hit" && log.Stands(row) }) {
		t.Error("the other half's verdict no longer stands")
	}
}

func TestASecondBrowserOverwritesNothingUnseen(t *testing.T) {
	path := judged(t)
	ours, theirs := open(t, path), open(t, path)
	seen, version := itemsOf(t, ours, review.InboxQuery{})[0], ours.Version()
	judge(t, theirs, seen, verdict.Unsure, "theirs")
	now, err := ours.Judge(review.Decision{Item: seen.ID, Verdict: verdict.False, Revision: seen.Revision})
	if !errors.Is(err, review.ErrConflict) || now.Note != "theirs" || ours.Version() == version {
		t.Errorf("a stale verdict gives %+v, %v", now, err)
	}
}

func TestPruningKeepsTheFramesRoundAVerdict(t *testing.T) {
	path := judged(t)
	reimport(t, path, filmed("again"))
	db, err := eventdb.Open(path)
	rig.Must(t, err)
	plan, err := db.PlanPruning(time.Now(), true)
	rig.Must(t, err, db.Prune(plan[0]), db.Close())
	library := open(t, path)
	for from, want := range map[float64]int{6: fps, 24: fps, 32: 1} {
		if frames, err := library.Frames("again", from, from+1); err != nil || len(frames) != want {
			t.Errorf("second %v has %d frames, want %d: %v", from, len(frames), want, err)
		}
	}
}

func TestVerdictsAreCarriedOutOfADamagedDatabase(t *testing.T) {
	path := judged(t)
	execute(t, path, `UPDATE event_rows SET packed = '{' WHERE id = (SELECT max(id) FROM event_rows)`)
	targets, err := sink.OpenAll([]string{path}, "", sink.Options{})
	rig.Must(t, err)
	_, err = sink.OpenArchive(targets)
	rig.Must(t, err, sink.CloseAll(targets))
	if got := verdictsIn(t, path); got != asJudged || rig.Content(path+".damaged-1") == "" {
		t.Errorf("the new database has %s", got)
	}
}

func TestAVerdictGetsItsTurnBesideABusyImport(t *testing.T) {
	path := judged(t)
	db, err := eventdb.Open(path)
	rig.Must(t, err)
	file, err := review.Follow(t.Context(), path)
	rig.Must(t, err)
	defer file.Close()
	importing, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	ended, added := make(chan error, 1), 0
	go func() { // it lets go of the lock only between two statements
		var err error
		for ; err == nil && importing.Err() == nil; added++ {
			for _, e := range drive(added+1, 1, 1) {
				err = errors.Join(err, db.Add(e))
			}
			time.Sleep(30 * time.Millisecond)
			err = errors.Join(err, db.Flush())
		}
		ended <- errors.Join(err, db.Close())
	}()
	file.Use(func(library *review.Library) {
		item := itemsOf(t, library, review.InboxQuery{Rule: "Crash"})[0]
		for i := range 8 {
			item = judge(t, library, item, verdict.Real, fmt.Sprint(i))
		}
	})
	stop()
	rig.Must(t, <-ended)
	file.Refresh(t.Context())
	file.Use(func(library *review.Library) {
		if items := itemsOf(t, library, review.InboxQuery{}); len(items) != added+2 || items[0].Note != "7" {
			t.Errorf("after %d drives, the open page has %d items, and the note %q", added, len(items), items[0].Note)
		}
	})
}

func TestAWriteThatFailsSaysWhy(t *testing.T) {
	path := judged(t)
	library := open(t, path)
	item := itemsOf(t, library, review.InboxQuery{})[0]
	decision := review.Decision{Item: item.ID, Verdict: verdict.False, Revision: item.Revision}
	var limit syscall.Rlimit
	rig.Must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit), syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 100, Max: limit.Max}))
	_, full := library.Judge(decision)
	rig.Must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit), os.Chmod(path, 0o444))
	if !strings.Contains(fmt.Sprint(full), "may be full") || verdictsIn(t, path) != asJudged {
		t.Errorf("on a full disk: %v", full)
	}
	if _, err := library.Judge(decision); os.Geteuid() != 0 && !errors.Is(err, os.ErrPermission) {
		t.Errorf("in a read-only file: %v", err)
	}
}

func TestIncidentsShowsAndFiltersVerdicts(t *testing.T) {
	path := asJSONL(t, filmed("first", alert{"Crash", event.Critical, 10, 12}, alert{"Near", event.Low, 11, 13}, alert{"Near", event.Low, 20, 21}))
	library := open(t, path)
	judge(t, library, itemsOf(t, library, review.InboxQuery{})[0], verdict.Real, "=1+1\x1b[2J\nmore")
	for want, query := range map[string]report.Query{
		"10real 11real ": {Verdicts: []verdict.Verdict{verdict.Real}},
		"20 ":            {Verdicts: []verdict.Verdict{verdict.None}},
		"11real 20 ":     {RuleNames: []string{"Near"}, Tubes: []int{0}},
		"":               {Tubes: []int{1}},
	} {
		found, err := report.Read(t.Context(), path, query)
		var table, sheet bytes.Buffer
		rig.Must(t, err, report.WriteTable(&table, found.Rows), report.WriteCSV(&sheet, found.Rows))
		got := ""
		for _, row := range found.Rows {
			got += fmt.Sprintf("%v%s ", row.Start, row.Verdict)
		}
		asText := strings.Contains(table.String(), `=1+1\u001b[2J more`) && strings.Contains(sheet.String(), `,real,"'=1+1`)
		if got != want || asText != strings.Contains(want, "real") {
			t.Errorf("%+v gives %s, want %s:\n%q\n%q", query, got, want, &table, &sheet)
		}
	}
}
