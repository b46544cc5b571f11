package eventdb

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"roadstream/event"
)

// TestMain lets a test run some work in a child, which can be killed, or have a limit on the size of its files.
func TestMain(m *testing.M) {
	work, path := os.Getenv("EVENTDB_WORK"), os.Getenv("EVENTDB_PATH")
	if work == "" {
		os.Exit(m.Run())
	}
	if limit, _ := strconv.ParseUint(os.Getenv("EVENTDB_LIMIT"), 10, 64); limit > 0 {
		signal.Ignore(syscall.SIGXFSZ)
		_ = syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: limit, Max: limit})
	}
	fmt.Println("ready")
	fmt.Print(map[string]func(string) error{"migrate": migrateFile, "prune": pruneAll, "count": printCount}[work](path))
}

func migrateFile(path string) error {
	d, err := Open(path)
	if err != nil {
		return err
	}
	return d.Close()
}

func printCount(path string) error {
	count := 0
	for _, err := range Select(path, Query{Types: []event.Type{event.Frame}}) {
		if count++; err != nil {
			return err
		}
	}
	return fmt.Errorf("%d frames", count)
}

// inChild returns what the work printed. It is killed after a time, unless that is 0.
func inChild(t *testing.T, work, path string, limit int64, killAfter time.Duration) (said string, took time.Duration) {
	child := exec.Command(os.Args[0])
	child.Env = append(os.Environ(), "EVENTDB_WORK="+work, "EVENTDB_PATH="+path, fmt.Sprint("EVENTDB_LIMIT=", limit))
	pipe, err := child.StdoutPipe()
	must(t, err, child.Start())
	output := bufio.NewReader(pipe)
	_, err = output.ReadString('\n')
	must(t, err)
	began := time.Now()
	if killAfter > 0 {
		defer time.AfterFunc(killAfter, func() { _ = child.Process.Kill() }).Stop()
	}
	said, _ = output.ReadString(0)
	_ = child.Wait() // it may have been killed
	return said, time.Since(began)
}

func copyOf(t *testing.T, path string) string {
	folder := t.TempDir()
	must(t, os.CopyFS(folder, os.DirFS(filepath.Dir(path))))
	return filepath.Join(folder, filepath.Base(path))
}

// eventsByRun describes each run, without the time at which it was pruned.
func eventsByRun(t *testing.T, path string) map[string]string {
	runs := map[string]string{}
	for _, e := range readAll(t, path) {
		runs[e.Run] += fmt.Sprint(e.Seq, e.Setup.IsPruned(), len(e.Objects), "\n")
	}
	return runs
}

func killAtAnyMoment(t *testing.T, kills int, seed uint64) {
	events, random := slices.Concat(drive("a", newYear, 200, 1), drive("b", newYear, 200)), rand.New(rand.NewPCG(seed, 0))
	for work, original := range map[string]string{"migrate": storedAsVersion2(t, events), "prune": stored(t, events)} {
		done := copyOf(t, original)
		_, took := inChild(t, work, done, 0, 0)
		before, after := eventsByRun(t, original), eventsByRun(t, done)
		if sizeOf(t, done) > sizeOf(t, original)*2/3 {
			t.Errorf("%s leaves %d of %d bytes", work, sizeOf(t, done), sizeOf(t, original))
		}
		for i := range kills {
			path, moment := copyOf(t, original), time.Duration((float64(i)+random.Float64())/float64(kills)*float64(took))
			inChild(t, work, path, 0, moment+1)
			left := eventsByRun(t, path)
			for run := range before {
				if left[run] != before[run] && left[run] != after[run] {
					t.Errorf("%s, killed after %v, leaves a part of %s", work, moment, run)
				}
			}
			said, _ := inChild(t, work, path, 0, 0)
			if said != "<nil>" || fmt.Sprint(eventsByRun(t, path)) != fmt.Sprint(after) ||
				sizeOf(t, path) > sizeOf(t, done)+2*pageSize || Check(path) != nil {
				t.Errorf("%s, killed after %v, is not finished by the next: %s", work, moment, said)
			}
		}
	}
}

func TestMigrationAndPruningSurviveAKill(t *testing.T) { killAtAnyMoment(t, 3, 1) }

func TestSoakMigrationAndPruningSurviveAKill(t *testing.T) {
	if os.Getenv("ROADSTREAM_SOAK") == "" {
		t.Skip("make soak runs this")
	}
	killAtAnyMoment(t, 100, uint64(time.Now().UnixNano()))
}

func TestAFullDiskLeavesTheDatabaseAsItWas(t *testing.T) {
	events := drive("a", newYear, 600)
	for work, path := range map[string]string{"migrate": storedAsVersion2(t, events), "prune": stored(t, events)} {
		const state = `SELECT concat(group_concat(sql), (SELECT * FROM pragma_user_version)) FROM sqlite_schema`
		before := value(t, path, state)
		if said, _ := inChild(t, work, path, 50_000, 0); !strings.Contains(said, "B of free space") {
			t.Errorf("%s says %q", work, said)
		}
		if lines(readAll(t, path)) != lines(events) || value(t, path, state) != before {
			t.Errorf("%s has changed the database", work)
		}
	}
}

func TestALeftoverLogCanBeReadOnAFullDisk(t *testing.T) {
	path := filepath.Join(t.TempDir(), "e.sqlite")
	d, err := Open(path)
	must(t, err)
	defer d.Close()
	for _, e := range drive("a", newYear, 50) {
		must(t, d.Add(e))
	}
	must(t, d.Flush())
	for _, withIndex := range []bool{true, false} {
		crashed := copyOf(t, path)
		if !withIndex {
			must(t, os.Remove(crashed+"-shm"))
		}
		if said, _ := inChild(t, "count", crashed, 1, 0); said != "50 frames" {
			t.Errorf("with its index is %t: %s", withIndex, said)
		}
	}
}

func TestALeftoverJournalIsRolledBackByAReader(t *testing.T) {
	events := drive("a", newYear, 100)
	path := storedAsVersion2(t, events)
	db, _, err := connect(path, "rw")
	must(t, err)
	defer db.Close()
	_, err = db.Exec("PRAGMA cache_size = 1; BEGIN; UPDATE events SET json = '{}'")
	must(t, err)
	if lines(readAll(t, copyOf(t, path))) != lines(events) {
		t.Error("it gives other events")
	}
}

func TestAUsersOwnAdditionsToEventsSurviveMigration(t *testing.T) {
	events := drive("a", newYear, 24)
	path := storedAsVersion2(t, events[:10])
	value(t, path, `ALTER TABLE events ADD COLUMN "my note" TEXT; UPDATE events SET "my note" = 'kept' WHERE seq = 3;
		CREATE INDEX by_action ON events (json ->> '$.ego.action');
		CREATE INDEX by_time ON events (time);
		CREATE TABLE log (what);
		CREATE TRIGGER added AFTER INSERT ON events BEGIN INSERT INTO log VALUES (new.json); END;
		CREATE TRIGGER changed AFTER UPDATE ON events BEGIN INSERT INTO log VALUES ('changed'); END;
		CREATE TABLE marks (event REFERENCES events (id) ON DELETE CASCADE); INSERT INTO marks VALUES (3);
		CREATE VIEW noted AS SELECT seq, "my note" AS note, json FROM events WHERE note NOT NULL`)
	d, err := Open(path)
	must(t, err)
	for _, e := range events[10:] {
		must(t, d.Add(e))
	}
	must(t, d.Close())
	for query, want := range map[string]string{
		"SELECT group_concat(what || char(10), '') FROM log":                                            lines(events[10:]),
		"SELECT note || json FROM noted":                                                                "kept" + inJSON(events[2]),
		"SELECT count(*) FROM event_rows INDEXED BY by_action WHERE json ->> '$.ego.action' = 'AV-Mov'": "24",
		"SELECT count(*) FROM sqlite_schema WHERE name IN ('by_time', 'changed')":                       "2",
		"SELECT (SELECT count(*) FROM pragma_foreign_key_check) || event FROM marks":                    "03",
		"SELECT * FROM pragma_integrity_check":                                                          "ok",
	} {
		if got := value(t, path, query); got != want {
			t.Errorf("%s gives %.80q, want %.80q", query, got, want)
		}
	}
	value(t, path, `CREATE TABLE moved AS SELECT * FROM events WHERE seq = 4; DELETE FROM events WHERE seq IN (4, 5);
		INSERT INTO events SELECT * FROM moved; UPDATE events SET "my note" = 'new' WHERE seq = 3`)
	if lines(readAll(t, path)) != lines(slices.Delete(events, 4, 5)) || value(t, path, "SELECT note FROM noted") != "new" {
		t.Error("the view cannot be written to as the table could")
	}
}
