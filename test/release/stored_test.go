package release_test

import (
	"archive/zip"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"roadstream/event"
	"roadstream/test/rig"
	"roadstream/tube"
)

// Cursors and events hold absolute paths. These are the same wherever a fixture is unpacked.
const (
	here   = "/proc/self/cwd/"
	output = here + "events.jsonl"
)

var (
	replay       = []string{"run", "--detections", "detections.txt", "--watch", "watch.txt", "--out", output}
	rotatingSink = []string{"sink", "--rotate-size", "8kB", "--out", output}
	printingSink = []string{"sink", "--name", "printer", "--out", "-"}
	subscriber   = []string{"events", "--durable", "reader"}
)

// site is a folder in which a user runs the program.
type site struct {
	*testing.T
	folder string
	env    *[]string
}

func newSite(t *testing.T) site { return site{t, t.TempDir(), new([]string)} }

// eachRelease runs a test on a fresh copy of each release's fixture.
func eachRelease(t *testing.T, fixture string, test func(site)) {
	t.Parallel()
	archives, _ := filepath.Glob(filepath.Join("testdata", "v*", fixture))
	if len(archives) == 0 {
		t.Fatalf("no release has %s", fixture)
	}
	for _, path := range archives {
		t.Run(filepath.Base(filepath.Dir(path)), func(t *testing.T) {
			archive, err := zip.OpenReader(path)
			rig.Must(t, err)
			s := newSite(t)
			rig.Must(t, os.CopyFS(s.folder, archive), archive.Close())
			test(s)
		})
	}
}

func (s site) path(name string) string { return filepath.Join(s.folder, name) }

func (s site) events(name string) []*event.Event { return rig.Events(s, s.path(name)) }

func (s site) start(command []string, flags ...string) *rig.Process {
	process := rig.Command(command...)
	process.Args, process.Dir = append(process.Args, flags...), s.folder
	process.Env = append(process.Env, *s.env...)
	return rig.StartCommand(s, process)
}

// output runs a command to a successful end, and returns what it printed.
func (s site) output(command ...string) string {
	process := s.start(command)
	process.Exits(0)
	return process.Stdout.String()
}

func (s site) stored(name string) []*event.Event { return rig.Parse(s, s.output("events", name)) }

func (s site) broker() (*rig.Process, string) {
	broker := s.start([]string{"broker", "--listen", "127.0.0.1:0", "--state", "broker"})
	return broker, broker.Says(`broker is ready url=(\S+)`)
}

func (s site) segments() []string {
	paths, _ := filepath.Glob(s.path("events.*.jsonl"))
	return paths
}

func (s site) joinedSegments() string {
	var joined strings.Builder
	for _, path := range s.segments() {
		joined.WriteString(rig.Content(path))
	}
	return joined.String()
}

// follow runs a command until what it writes has the end of a source, and returns all that it wrote.
// That is its standard output, or else the segments.
func (s site) follow(source string, command []string, flags ...string) []*event.Event {
	process := s.start(command, flags...)
	written := process.Stdout.String
	if command[len(command)-1] == output {
		written = s.joinedSegments
	}
	rig.Await(s, "the end of "+source, func() bool {
		ends := rig.Where(rig.Parse(s, written()), func(e *event.Event) bool { return e.Source == source && e.EndsRun() })
		return len(ends) > 0 || process.Exited()
	})
	process.Signal(syscall.SIGINT)
	process.Exits(0)
	return rig.Parse(s, written())
}

func TestAPausedReplayResumes(t *testing.T) {
	eachRelease(t, "paused.zip", func(s site) {
		before := s.events("events.jsonl")
		s.start(replay).Exits(0)
		after := s.events("events.jsonl")
		rig.Same(s, after, s.events("undisturbed.jsonl"))
		if last := after[len(after)-1]; last.Run != before[0].Run {
			s.Errorf("run %s was started again as %s", before[0].Run, last.Run)
		}
	})
}

func TestSegmentsAreContinued(t *testing.T) {
	eachRelease(t, "broker.zip", func(s site) {
		_, url := s.broker()
		rig.Same(s, s.follow("unread", rotatingSink, "--nats", url), append(s.events("read.jsonl"), s.events("unread.jsonl")...))
	})
}

// Under a new name the sink has no cursor, so only the ledger knows what the removed segments held.
func TestALedgerStandsInForRemovedSegments(t *testing.T) {
	eachRelease(t, "broker.zip", func(s site) {
		segments := s.segments()
		for _, closed := range segments[:len(segments)-1] {
			rig.Must(s, os.Remove(closed))
		}
		want := append(rig.Parse(s, s.joinedSegments()), s.events("unread.jsonl")...)
		_, url := s.broker()
		rig.Same(s, s.follow("unread", rotatingSink, "--nats", url, "--name", "new"), want)
	})
}

func TestCursorsAreContinued(t *testing.T) {
	eachRelease(t, "broker.zip", func(s site) {
		_, url := s.broker()
		for _, reader := range [][]string{printingSink, subscriber} {
			rig.Same(s, s.follow("unread", reader, "--nats", url), s.events("unread.jsonl"))
		}
	})
}

func TestATubeSnapshotIsRestored(t *testing.T) {
	eachRelease(t, "tube.zip", func(s site) {
		var linker tube.Linker
		rig.Must(s, linker.UnmarshalBinary([]byte(rig.Content(s.path("snapshot")))))
		rig.Same(s, rig.Parse(s, linkAfterSnapshot(s.T, &linker)), s.events("undisturbed.jsonl"))
	})
}

// In this frame the pedestrian is unseen, and is about to change its action.
const snapshotFrame = 19

func linkAfterSnapshot(t *testing.T, linker *tube.Linker) string {
	var events []event.Event
	for number := snapshotFrame + 1; number <= 60; number++ {
		events = append(events, linker.Step(scene(number))...)
	}
	var lines strings.Builder
	for i, e := range append(events, linker.EndAll()...) {
		e.V, e.Source, e.Run, e.Seq = 1, "walk", "run", uint64(i+1)
		rig.Must(t, json.NewEncoder(&lines).Encode(&e))
	}
	return lines.String()
}
