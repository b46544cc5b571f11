package sink_test

import (
	"database/sql"
	"errors"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"roadstream/internal/store/eventfile"
	"roadstream/internal/support/output"
	"roadstream/sink"
	"roadstream/test/rig"
)

var rotated = sink.Options{Rotation: sink.Rotation{Size: 1 << 20}}

// kinds has each kind of file output, and the file that it writes for the source s.
var kinds = []struct {
	target, file string
	options      sink.Options
}{
	{target: "e.jsonl", file: "e.jsonl"},
	{target: "e.msgpack", file: "e.msgpack"},
	{target: "e.txt", file: "e.txt"},
	{target: "e.sqlite", file: "e.sqlite"},
	{target: "{source}.jsonl", file: "s.jsonl"},
	{target: "{source}.sqlite", file: "s.sqlite"},
	{"e.jsonl", "e.000001.jsonl", rotated},
	{"e.msgpack", "e.msgpack.segments", rotated},
}

func TestASecondWriterIsRefused(t *testing.T) {
	for _, kind := range kinds {
		t.Chdir(t.TempDir())
		link, plain := "link"+filepath.Ext(kind.target), sink.PathFor(kind.target, "s")
		rig.Must(t, os.Symlink(".", "here"), os.Symlink(plain, link))
		claim := func(target string) ([]sink.Target, error) {
			targets, err := sink.OpenAll([]string{target}, "", kind.options)
			rig.Must(t, err)
			return targets, sink.Claim(targets, []string{"s"})
		}
		first, err := claim(kind.target)
		rig.Must(t, err)
		for _, spelling := range []string{kind.target, plain, "here/" + kind.target, link} {
			second, err := claim(spelling)
			if rig.Must(t, sink.CloseAll(second)); !errors.Is(err, output.ErrClaimed) {
				t.Errorf("%s beside %s: %v", spelling, kind.target, err)
			}
		}
		if files, _ := os.ReadDir("."); len(files) != 2 {
			t.Errorf("claiming %s left %v", kind.target, files)
		}
		rig.Must(t, sink.CloseAll(first))
		next, err := claim(kind.target)
		rig.Must(t, err, sink.CloseAll(next))
	}
}

// lastRow returns the bytes in which a database holds its last event.
func lastRow(t *testing.T, path string) (packed string) {
	db, err := sql.Open("sqlite", path)
	rig.Must(t, err)
	rig.Must(t, db.QueryRow("SELECT packed FROM event_rows ORDER BY id DESC").Scan(&packed), db.Close())
	return packed
}

func TestADamagedFileIsKeptAndMadeAgain(t *testing.T) {
	const count = 120
	var said rig.Text
	log.SetOutput(&said)
	defer log.SetOutput(os.Stderr)
	for _, kind := range kinds {
		for _, marked := range []int{0, 10, count} { // there is no cursor, or the damage is past it, or just before it
			t.Chdir(t.TempDir())
			var cursor []byte
			if marked > 0 {
				cursor = rotate(t, kind.target, kind.options, nil, 0, marked, "s")
			}
			rotate(t, kind.target, kind.options, cursor, marked, count, "s")
			whole := rig.Content(kind.file)
			at := max(len(whole)-700, 0)
			if sink.IsDatabase(kind.file) {
				at = strings.LastIndex(whole, lastRow(t, kind.file)) - 100
			}
			damaged := []byte(whole)
			clear(damaged[at:min(at+300, len(whole))])
			rig.Must(t, os.WriteFile(kind.file, damaged, 0o600))

			rotate(t, kind.target, kind.options, cursor, marked, count, "s")
			kept, file := rig.Content(kind.file+".damaged-1"), kind.file
			if len(kept) != len(damaged) || kept[at:] != string(damaged[at:]) {
				t.Errorf("%s, marked at %d, was not kept", kind.file, marked)
			}
			if warnings := said.String(); !strings.Contains(warnings, "damage=") || strings.Contains(warnings, "<nil>") {
				t.Fatalf("the damage in %s is not named: %s", kind.file, warnings)
			}
			if file == "e.txt" {
				if rig.Content(file) != whole {
					t.Errorf("the dump, marked at %d, was not made again", marked)
				}
				continue
			}
			seq := uint64(0)
			for e, err := range eventfile.Read(strings.Replace(file, "msgpack.segments", "000001.msgpack", 1)) {
				if rig.Must(t, err); e.Seq != seq+1 {
					t.Fatalf("%s, marked at %d: seq %d follows %d", file, marked, e.Seq, seq)
				}
				seq++
			}
			if seq != count {
				t.Errorf("%s, marked at %d, has %d events", file, marked, seq)
			}
		}
	}
}

func TestALedgerIsRebuiltAndItsDraftsAreRemoved(t *testing.T) {
	t.Chdir(t.TempDir())
	options := sink.Options{Rotation: sink.Rotation{Size: twoEvents, Keep: 3}}
	rotate(t, "e.jsonl", options, nil, 0, items, "s")
	_, want := segmentsOf("e.jsonl")
	for _, name := range []string{"e.jsonl.segments", output.Draft("e.jsonl.segments")} {
		rig.Must(t, os.WriteFile(name, []byte(`{"i`), 0o600))
	}
	rotate(t, "e.jsonl", options, nil, 0, items, "s")
	drafts, _ := filepath.Glob(".e*")
	if _, got := segmentsOf("e.jsonl"); !slices.Equal(got, want) || len(drafts) > 0 {
		t.Errorf("the segments are %q, beside %q", got, drafts)
	}
}

func TestTheLongestNamesWork(t *testing.T) {
	for _, kind := range kinds {
		t.Chdir(t.TempDir())
		longest := output.MaxName
		if sink.IsDatabase(kind.target) {
			longest -= len("-journal")
		}
		name := strings.Repeat("n", longest-len(kind.target)) + kind.target
		cursor := rotate(t, name, kind.options, nil, 0, 3, "s")
		opened, err := sink.Open(name, kind.options)
		rig.Must(t, err)
		intact, err := opened.Resume(cursor)
		if rig.Must(t, err, opened.Close()); !intact {
			t.Errorf("a long %s does not resume", kind.target)
		}
	}
}

func TestARunDoesNotReplaceEventsWithSomethingElse(t *testing.T) {
	t.Chdir(t.TempDir())
	for from, to := range map[string]string{"a.jsonl": "a.txt", "b.sqlite": "b.jsonl"} {
		rotate(t, from, sink.Options{}, nil, 0, 1, "s")
		if rig.Must(t, os.Rename(from, to)); sink.CheckReplaceable([]string{to}, []string{"s"}, sink.Rotation{}) == nil {
			t.Errorf("%s may be replaced as %s", from, to)
		}
	}
	for _, name := range []string{"gzipped.txt", "gzipped.jsonl"} {
		if sink.CheckReplaceable([]string{rig.File(t, name, "\x1f\x8b\x08\x00")}, []string{"s"}, sink.Rotation{}) == nil {
			t.Errorf("%s may be replaced", name)
		}
	}
}
