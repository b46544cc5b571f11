package release_test

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	_ "modernc.org/sqlite"

	"roadstream/internal/review"
	"roadstream/internal/store/eventdb"
	"roadstream/test/checkout"
	"roadstream/test/rig"
)

func releasedDatabase(t *testing.T, usersOwn string) (path string, value func(query string) string) {
	t.Parallel()
	path = rig.File(t, "e.sqlite", rig.Content(checkout.Path("test/subscribe/testdata/v1.sqlite")))
	db, err := sql.Open("sqlite", path)
	rig.Must(t, err)
	t.Cleanup(func() { _ = db.Close() })
	db.SetMaxIdleConns(0)
	_, err = db.Exec(usersOwn)
	rig.Must(t, err)
	return path, func(query string) (text string) {
		t.Helper()
		rig.Must(t, db.QueryRow(query).Scan(&text))
		return text
	}
}

func TestAppendMigratesAReleasedDatabase(t *testing.T) {
	path, value := releasedDatabase(t, `
		CREATE TABLE copies AS SELECT * FROM events WHERE false;
		CREATE TRIGGER copy AFTER INSERT ON events BEGIN INSERT INTO copies SELECT * FROM events WHERE id = new.id; END;
		CREATE TABLE depots AS SELECT 51.5 AS lat;
		CREATE VIEW near AS SELECT lat FROM events, depots;
		CREATE VIEW positions AS SELECT 'mine';
		CREATE VIEW broken AS SELECT * FROM dropped;`)
	old := rig.Run(t, "events", path).Stdout.String()
	if value("PRAGMA user_version") != "1" {
		t.Fatal("reading has changed the database")
	}
	const spans = `SELECT group_concat(concat_ws(' ', run, tube, label, first_frame, last_frame, ended)) FROM intervals WHERE run = (SELECT run FROM events WHERE id = 1)`
	oldSpans := value(spans)

	watch := rig.File(t, "watch.txt", "rule Present\n  when x >= 0\n  for 0.5s\n")
	added := rig.Run(t, "run", "--detections", rig.Dump(t, 120, 2, "new"), "--watch", watch, "--start-time", "2026-03-01T09:30:00Z",
		"--out", path, "--out", "-", "--append").Stdout.String()
	rig.Same(t, rig.Parse(t, rig.Run(t, "events", path).Stdout.String()), rig.Parse(t, old+added))
	for query, want := range map[string]string{
		spans:                         oldSpans,
		"PRAGMA user_version":         "3",
		"PRAGMA integrity_check":      "ok",
		"SELECT * FROM near":          "51.5",
		"SELECT * FROM positions":     "mine",
		"SELECT count(*) FROM copies": fmt.Sprint(strings.Count(added, "\n")),
		"SELECT count(*) FROM incidents WHERE source = 'new' AND ended AND last_seconds - first_seconds >= 0.5 AND time = 1772357400e6 + round(first_seconds * 1e6)": fmt.Sprint(strings.Count(added, `"type":"cleared"`)),
	} {
		if got := value(query); got != want || want == "0" {
			t.Errorf("%s gives %q, want %q", query, got, want)
		}
	}
}

// queries are those that the manual of version 2 shows, and one for all of each table and view that it lists.
const queries = `
	SELECT source, agent, count(*) AS tubes, round(avg(last_seconds - first_seconds), 1) AS mean_seconds
	FROM tubes GROUP BY source, agent ORDER BY tubes DESC;
	SELECT source, tube, i.first_seconds, i.last_seconds
	FROM intervals i JOIN tubes USING (run, tube)
	WHERE agent = 'Ped' AND label = 'Stop' ORDER BY source, i.first_seconds;
	SELECT broke.value AS requirement, count(*) AS boxes
	FROM events e, json_each(e.json, '$.objects') object, json_each(object.value, '$.broke') broke
	GROUP BY requirement ORDER BY boxes DESC LIMIT 10;
	SELECT run, source, setup, state, detail FROM runs;
	SELECT * FROM events; SELECT * FROM tubes; SELECT * FROM intervals;
	SELECT run, source, rule, tube, agent, first_seconds, last_seconds, time, lat, lon, distance, ttc, ended FROM incidents;
	SELECT * FROM positions`

// answers gives the columns and rows of some queries, with a whole number the same whether it is INTEGER or REAL.
func answers(t testing.TB, path, queries string) (text string) {
	db, err := sql.Open("sqlite", path)
	rig.Must(t, err)
	defer db.Close()
	for query := range strings.SplitSeq(queries, ";") {
		rows, err := db.Query(query)
		rig.Must(t, err)
		columns, err := rows.Columns()
		text += fmt.Sprintln(columns)
		for rows.Next() {
			values := make([]any, len(columns))
			for i := range values {
				values[i] = &values[i]
			}
			rig.Must(t, rows.Scan(values...))
			text += fmt.Sprintln(values...)
		}
		rig.Must(t, err, rows.Err(), rows.Close())
	}
	return text
}

func migrate(t testing.TB, path string) {
	db, err := eventdb.Open(path)
	rig.Must(t, err)
	rig.Must(t, db.Close())
}

func TestAMigratedDatabaseGivesTheSameAnswers(t *testing.T) {
	eachRelease(t, "events.zip", func(s site) {
		path := s.path("events.sqlite")
		before := answers(s, path, queries)
		migrate(s, path)
		if after := answers(s, path, queries); after != before || !strings.Contains(answers(s, path, "SELECT rule FROM incidents"), "Walking") {
			s.Errorf("the answers were\n%s\nand are\n%s", before, after)
		}
		if got := answers(s, path, "SELECT DISTINCT severity FROM incidents"); got != "[severity]\nlow\n" {
			s.Errorf("the incidents have %s", got)
		}
		if view := answers(s, path, "SELECT sql FROM sqlite_schema WHERE name = 'incidents'"); !strings.Contains(view, "incident_rows") {
			s.Errorf("incidents are still paired by %s", view)
		}
	})
}

func TestAUsersOwnIncidentsSurviveMigration(t *testing.T) {
	for name, usersOwn := range map[string]string{
		"a view on ours": "CREATE VIEW mine AS SELECT rule, tube FROM incidents",
		"a new view":     "DROP VIEW incidents; CREATE VIEW incidents AS SELECT 7; CREATE VIEW mine AS SELECT * FROM incidents",
		"a table":        "DROP VIEW incidents; CREATE TABLE Incidents AS SELECT 7; CREATE VIEW mine AS SELECT * FROM incidents",
		"a trigger": `CREATE TRIGGER keep INSTEAD OF DELETE ON incidents BEGIN SELECT 1; END;
			CREATE VIEW mine AS SELECT name FROM sqlite_schema WHERE type = 'trigger' AND tbl_name = 'incidents'`,
	} {
		t.Run(name, func(t *testing.T) {
			eachRelease(t, "events.zip", func(s site) {
				path := s.path("events.sqlite")
				db, err := sql.Open("sqlite", path)
				rig.Must(s, err)
				_, err = db.Exec(usersOwn)
				rig.Must(s, err, db.Close())
				before := answers(s, path, "SELECT * FROM mine")
				migrate(s, path)
				if after := answers(s, path, "SELECT * FROM mine"); after != before {
					s.Errorf("the user's view gave\n%s\nand gives\n%s", before, after)
				}
			})
		})
	}
}

// The bytes are compared too, since root may write to a read-only file.
func TestAReadOnlyDatabaseOpensWhole(t *testing.T) {
	opensWhole := func(t *testing.T, content string, incidents int) {
		path := rig.File(t, "e.sqlite", content)
		rig.Must(t, os.Chmod(path, 0o444), os.Chmod(filepath.Dir(path), 0o555))
		defer func() { rig.Must(t, os.Chmod(filepath.Dir(path), 0o755)) }()
		library, err := review.Open(t.Context(), path)
		rig.Must(t, err)
		found, searchErr := library.Search(t.Context(), review.Query{Limit: 1})
		all, err := library.Incidents("")
		rig.Must(t, searchErr, err)
		events := found.Total
		for _, drive := range library.Drives() {
			frames, err := library.Frames(drive.ID, 0, drive.Length+1)
			rig.Must(t, err)
			events += len(frames)
		}
		rig.Must(t, library.Close())
		if want := answers(t, path, "SELECT count(*) AS n FROM events"); fmt.Sprintf("[n]\n%d\n", events) != want || len(all) != incidents {
			t.Errorf("review has %d events and %d incidents, want %s and %d", events, len(all), want, incidents)
		}
		if rig.Content(path) != content {
			t.Error("reading has changed the database")
		}
	}
	opensWhole(t, rig.Content(checkout.Path("test/subscribe/testdata/v1.sqlite")), 0)
	eachRelease(t, "events.zip", func(s site) {
		opensWhole(s.T, rig.Content(s.path("events.sqlite")), strings.Count(rig.Content(s.path("incidents.jsonl")), "\n"))
	})
}

func TestAMigrationThatFailsHalfWayChangesNothing(t *testing.T) {
	path, value := releasedDatabase(t, "CREATE TABLE events_by_type (note)") // the name of the last thing that version 2 makes
	const all = `SELECT concat_ws(' ', group_concat(sql), (SELECT * FROM pragma_user_version), (SELECT * FROM pragma_journal_mode), (SELECT group_concat(json) FROM events)) FROM sqlite_schema`
	before := value(all)
	p := rig.Start(t, "run", "--detections", rig.Dump(t, 5, 1, "new"), "--out", path, "--append")
	p.Exits(1)
	p.Says("left as it was.*events_by_type")
	if value(all) != before {
		t.Error("the database has changed")
	}
}
