package subscribe_test

import (
	"database/sql"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	_ "modernc.org/sqlite"

	"roadstream/event"
	"roadstream/test/rig"
)

func query(t *testing.T, path, statement string) (firstColumn []string) {
	t.Helper()
	db, err := sql.Open("sqlite", path)
	rig.Must(t, err)
	defer db.Close()
	rows, err := db.Query(statement)
	rig.Must(t, err)
	defer rows.Close()
	columns, _ := rows.Columns()
	for rows.Next() {
		values := make([]any, len(columns))
		for i := range values {
			values[i] = new(string)
		}
		rig.Must(t, rows.Scan(values...))
		firstColumn = append(firstColumn, *values[0].(*string))
	}
	rig.Must(t, rows.Err())
	return firstColumn
}

func TestTheDatabaseAgreesWithTheFrames(t *testing.T) {
	const source = "x'); DROP TABLE tubes; --"
	path := filepath.Join(t.TempDir(), "e.sqlite")
	dump := rig.Dump(t, 200, 4, source)
	rig.Run(t, "run", "--detections", dump, "--threshold", "0.3", "--out", path) // which the next replaces
	events := rig.Parse(t, rig.Run(t, "run", "--detections", dump, "--out", path, "--out", "-").Stdout.String())
	rig.Same(t, rig.Parse(t, rig.Run(t, "events", path).Stdout.String()), events)

	type span struct {
		tube, first, last int
		label             string
	}
	var spans []*span
	open := map[int][]*span{}
	for _, e := range rig.OfType(events, event.Frame) {
		for _, o := range e.Objects {
			var still []*span
			for _, label := range slices.Concat([]string{o.Agent}, o.Actions, o.Locations) {
				s := &span{o.Tube, e.Frame, 0, label}
				if i := slices.IndexFunc(open[o.Tube], func(s *span) bool { return s.label == label }); i >= 0 {
					s = open[o.Tube][i]
				} else {
					spans = append(spans, s)
				}
				s.last, still = e.Frame, append(still, s)
			}
			open[o.Tube] = still
		}
	}
	var want []string
	for _, s := range spans {
		want = append(want, fmt.Sprintf("%d %s %d %d 1", s.tube, s.label, s.first, s.last))
	}
	got := query(t, path, `SELECT concat_ws(' ', tube, agent, first_frame, last_frame, ended) FROM tubes
		UNION ALL SELECT concat_ws(' ', tube, label, first_frame, last_frame, ended) FROM intervals`)
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}

	documented := inDocs("outputs.md", "sql")
	for i := range 3 {
		if rows := query(t, path, documented[i]); len(rows) == 0 || i < 2 && rows[0] != source {
			t.Errorf("%sgives %q", documented[i], rows)
		}
	}
}

func TestSomeoneElsesDatabaseIsLeftAlone(t *testing.T) {
	theirs := filepath.Join(t.TempDir(), "theirs.sqlite")
	query(t, theirs, "CREATE TABLE events (note)")
	for path, why := range map[string]string{theirs: "did not write", rig.File(t, "notes.sqlite", "my notes, which are no database"): "not a database"} {
		before := rig.Content(path)
		p := rig.Start(t, "run", "--detections", rig.Dump(t, 5, 1, "a"), "--out", path)
		p.Exits(1)
		if p.Says(why); rig.Content(path) != before {
			t.Errorf("%s has changed", path)
		}
	}
}

func TestADeadWebhookHoldsNothingBackAndLosesNothing(t *testing.T) {
	var alive atomic.Bool
	var received rig.Text
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !alive.Load() {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		_, _ = io.Copy(&received, r.Body)
	}))
	defer server.Close()
	path := filepath.Join(t.TempDir(), "e.jsonl")
	run := []string{"run", "--detections", rig.Dump(t, 60, 2, "a"), "--out", server.URL + "/hook", "--out", path, "--webhook-give-up"}

	waiting := rig.Start(t, append(run, "0")...)
	want := rig.AwaitEnd(t, path, 1)
	waiting.Says("a webhook failed")
	waiting.Kill()

	impatient := rig.Start(t, append(run, "200ms")...)
	impatient.Exits(1)
	impatient.Says("did not take event 1 .*502")

	alive.Store(true)
	rig.Run(t, append(run, "0")...)
	rig.Same(t, rig.Parse(t, received.String()), want)
	if got := rig.Events(t, path); len(got) != len(want) || got[0].Run != want[0].Run {
		t.Errorf("the file has %d events of run %s, and had %d of %s", len(got), got[0].Run, len(want), want[0].Run)
	}
}
