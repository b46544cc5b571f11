package sink_test

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"roadstream/event"
	"roadstream/internal/store/eventfile"
	"roadstream/internal/support/usage"
	"roadstream/sink"
	"roadstream/test/rig"
)

func TestTargetsKeepTheNamesOfTheirStoredCursors(t *testing.T) {
	dump := filepath.Join(t.TempDir(), "{source}.TXT")
	targets, err := sink.OpenAll([]string{"-", "HTTP://me:secret@127.0.0.1/a.txt", dump}, "run", sink.Options{Stdout: io.Discard})
	rig.Must(t, err)
	for i, want := range []string{"run -", "run HTTP://127.0.0.1/a.txt", "run " + dump} {
		if got := targets[i]; got.Name != want || (got.Clips != nil) != (i == 2) || (got.Events == nil) != (i == 2) {
			t.Errorf("got %+v, want the name %q", got, want)
		}
	}
	rig.Must(t, sink.CloseAll(targets))
}

func TestMistakenTargetsAreUsageErrors(t *testing.T) {
	t.Chdir(t.TempDir())
	rig.Must(t, os.WriteFile("input.txt", nil, 0o600))
	for _, targets := range [][]string{{"a.csv"}, {"ftp://127.0.0.1/a.jsonl"}, {"a.jsonl", "./a.jsonl"}, {"-", "-"}} {
		if _, err := sink.OpenAll(targets, "", sink.Options{Stdout: io.Discard}); !usage.Is(err) {
			t.Errorf("%q: got %v", targets, err)
		}
	}
	for _, targets := range [][]string{{"{source}.jsonl", "b.jsonl"}, {"./input.txt"}} {
		if err := sink.CheckPaths(targets, []string{"a", "b"}, "input.txt"); !usage.Is(err) {
			t.Errorf("%q: got %v", targets, err)
		}
	}
	rig.Must(t, sink.CheckPaths([]string{"-", "{source}.jsonl", "all.jsonl"}, []string{"a", "b"}, "input.txt"))
}

func TestOnlyALiveRunIsNotReplaceable(t *testing.T) {
	for _, extension := range []string{".jsonl", ".msgpack", ".sqlite"} {
		pattern := []string{filepath.Join(t.TempDir(), "{source}"+extension)}
		targets, err := sink.OpenAll(pattern, "", sink.Options{})
		rig.Must(t, err)
		for _, source := range []string{"file", "camera"} {
			rig.Must(t, targets[0].Events.WriteEvent(t.Context(), &event.Event{
				V: 1, Type: event.Status, State: event.Online, Source: source, Run: source, Seq: 1, Setup: &event.Setup{Live: source == "camera"},
			}))
		}
		rig.Must(t, sink.CloseAll(targets))
		rig.Must(t, sink.CheckReplaceable(pattern, []string{"file", "absent"}, sink.Rotation{}))
		if sink.CheckReplaceable(pattern, []string{"file", "camera"}, sink.Rotation{}) == nil {
			t.Errorf("a live run in %s may be replaced", extension)
		}
		var runs []string
		for e, err := range eventfile.Read(sink.PathFor(pattern[0], "camera")) {
			rig.Must(t, err)
			runs = append(runs, e.Run)
		}
		if !slices.Equal(runs, []string{"camera"}) {
			t.Errorf("%s holds the runs %q", extension, runs)
		}
	}
}
