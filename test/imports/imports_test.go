// Package imports holds run --append to its word: nothing is lost, and nothing is there twice.
package imports

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"roadstream/event"
	"roadstream/internal/store/eventfile"
	"roadstream/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// fleet is a folder in which imports are run.
type fleet struct {
	*testing.T
	folder string
	flags  []string
	env    []string
}

func newFleet(t *testing.T, outputs ...string) *fleet {
	t.Parallel()
	f := &fleet{T: t, folder: t.TempDir()}
	for _, output := range outputs {
		f.flags = append(f.flags, "--out", output)
	}
	return f
}

func (f *fleet) path(name string) string { return filepath.Join(f.folder, name) }

func (f *fleet) plain(input []string, more ...string) *rig.Process {
	command := rig.Command(slices.Concat([]string{"run"}, input, f.flags, more)...)
	command.Dir, command.Env = f.folder, append(command.Env, f.env...)
	return rig.StartCommand(f, command)
}

func (f *fleet) start(input []string, more ...string) *rig.Process {
	return f.plain(input, append(more, "--append")...)
}

func (f *fleet) add(input []string, more ...string) *rig.Process {
	f.Helper()
	p := f.start(input, more...)
	p.Exits(0)
	return p
}

// events reads the files that fit a glob.
func (f *fleet) events(glob string) (events []*event.Event) {
	f.Helper()
	paths, _ := filepath.Glob(f.path(glob))
	for _, path := range paths {
		for e, err := range eventfile.Read(path) {
			rig.Must(f, err)
			events = append(events, e)
		}
	}
	return events
}

// has fails unless a file's runs are all sound, and are these.
func (f *fleet) has(glob string, want ...string) []*event.Event {
	f.Helper()
	events := f.events(glob)
	rig.Sound(f, events)
	var got []string
	for _, e := range rig.Where(events, (*event.Event).EndsRun) {
		got = append(got, e.Source+" "+string(e.State))
	}
	if !slices.Equal(got, want) {
		f.Fatalf("%s has %q, want %q", glob, got, want)
	}
	return events
}

// undisturbedImports has the events of each list of videos, since several tests share one.
var undisturbedImports sync.Map

// undisturbed returns the events of one import of a dump to an empty file.
func (f *fleet) undisturbed(videos ...string) []*event.Event {
	once, _ := undisturbedImports.LoadOrStore(fmt.Sprint(videos), sync.OnceValue(func() []*event.Event {
		alone := fleet{f.T, f.TempDir(), []string{"--out", "e.msgpack"}, nil}
		alone.start(f.dump(videos...)).Wait() // a failure shows in the comparison
		return alone.events("e.msgpack")
	}))
	return once.(func() []*event.Event)()
}

// dump has the same lines for a video, whichever others it has. A video called long takes a while.
func (f *fleet) dump(videos ...string) []string {
	var lines strings.Builder
	for _, video := range videos {
		frames := 30
		if video == "long" {
			frames = 1500
		}
		lines.WriteString(rig.Content(rig.Dump(f, frames, 3, video)))
	}
	return []string{"--detections", rig.File(f, "detections.txt", lines.String()), "--fps", "12"}
}

// hook is a webhook. While it is down, a replay gets only a little ahead of it.
type hook struct {
	url      string
	down     atomic.Bool
	received rig.Text
}

func (f *fleet) hook() *hook {
	h := &hook{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if h.down.Load() {
			w.WriteHeader(http.StatusBadGateway)
		} else if strings.Contains(r.URL.String(), "expired") {
			w.WriteHeader(http.StatusUnauthorized)
		} else if strings.Contains(r.URL.Path, "fussy") && strings.HasSuffix(r.Header.Get("Idempotency-Key"), "-2") {
			http.Error(w, "the field tube is not allowed", http.StatusBadRequest)
		} else if body, err := io.ReadAll(r.Body); err == nil {
			_, _ = h.received.Write(body)
		}
	}))
	f.Cleanup(server.Close)
	h.url = server.URL
	return h
}

// stuckInLong starts an import that cannot get to the end of the video long, and waits until it is in that.
func (f *fleet) stuckInLong(input []string, more ...string) *rig.Process {
	h := f.hook()
	h.down.Store(true)
	p := f.start(input, append(more, "--out", h.url)...)
	rig.Await(f, "the middle of long", func() bool {
		return p.Exited() || strings.Count(rig.Content(f.path("e.jsonl")), `"source":"long"`) > 50
	})
	return p
}

func TestADailyImportAddsOnlyWhatIsNew(t *testing.T) {
	f := newFleet(t, "e.sqlite", "e.jsonl", "e.msgpack", "{source}.jsonl", "each/{source}/e.sqlite", "-")
	f.add(f.dump("a", "b"))
	first := rig.Content(f.path("e.jsonl"))

	second := f.add(f.dump("b", "c"))
	second.Says("already imported sources=b")
	want := f.has("e.jsonl", "a finished", "b finished", "c finished")
	for _, glob := range []string{"e.sqlite", "e.msgpack", "[abc].jsonl", "each/*/e.sqlite"} {
		rig.Same(t, f.events(glob), want)
	}
	rig.Same(t, want, f.undisturbed("a", "b", "c"))
	if printed := second.Stdout.String(); rig.Content(f.path("e.jsonl")) != first+printed {
		t.Error("the file is not yesterday's, followed by what was printed today")
	}

	before := rig.Content(f.path("e.sqlite"))
	third := f.add(f.dump("c", "a"))
	third.Says("nothing new")
	rig.Same(t, f.events("e.jsonl"), want)
	if state, _ := filepath.Glob(f.path("*state")); len(state) > 0 || third.Stdout.String() != "" || rig.Content(f.path("e.sqlite")) != before {
		t.Error("an import of nothing left its state, printed events or changed the database")
	}
}

func TestAnInterruptedImportIsFinished(t *testing.T) {
	for name, mishap := range map[string]func(*fleet, *rig.Process) (resumes bool){
		"killed": func(_ *fleet, p *rig.Process) bool { p.Kill(); return true },
		"paused": func(_ *fleet, p *rig.Process) bool { p.Signal(syscall.SIGINT); p.Exits(1); return true },
		"state removed": func(f *fleet, p *rig.Process) bool {
			p.Kill()
			rig.Must(f, os.RemoveAll(f.path("e.sqlite.roadstream-state")))
			return false
		},
		"events expired and an output cut": func(f *fleet, p *rig.Process) bool {
			p.Kill()
			rig.Must(f, os.Truncate(f.path("e.jsonl"), int64(strings.Index(rig.Content(f.path("e.jsonl")), `"source":"long"`))))
			f.flags = append(f.flags, "--keep-for", "1s")
			time.Sleep(1200 * time.Millisecond)
			return false
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, "e.sqlite", "e.jsonl")
			f.add(f.dump("old"))
			old, today := rig.Content(f.path("e.jsonl")), f.dump("a", "long", "b")
			resumes := mishap(f, f.stuckInLong(today))
			begun := rig.Events(t, f.path("e.jsonl"))
			f.add(today)
			got := f.has("e.jsonl", "old finished", "a finished", "long finished", "b finished")
			rig.Same(t, got, f.undisturbed("old", "a", "long", "b"))
			rig.Same(t, f.events("e.sqlite"), got)
			if last := len(begun) - 1; !strings.HasPrefix(rig.Content(f.path("e.jsonl")), old) || resumes && got[last].Run != begun[last].Run {
				t.Error("something was made again")
			}
		})
	}
}

func TestAnImportWhoseFootageIsGoneIsEnded(t *testing.T) {
	f := newFleet(t, "e.sqlite", "e.jsonl")
	f.flags = append(f.flags, "--watch", rig.File(t, "watch.txt", "rule Present\n  when x >= 0\n"))
	f.stuckInLong(f.dump("a", "long")).Kill()

	f.add(f.dump("b")).Says("left unfinished.*source=long")
	got := f.has("e.jsonl", "a finished", "long failed", "b finished")
	rig.Same(t, f.events("e.sqlite"), got)
	if raised := len(rig.OfType(got, event.Violation)); raised == 0 || raised != len(rig.OfType(got, event.Cleared)) {
		t.Errorf("not all of the %d violations are cleared", raised)
	}

	f.add(f.dump("a", "long"))
	rig.Same(t, f.events("e.sqlite"), f.has("e.jsonl", "a finished", "b finished", "long finished"))
}

func TestAWebhookGetsWhatItMissedOfFootageThatIsNowHeld(t *testing.T) {
	for name, next := range map[string][]string{"the same card": {"a", "b"}, "another card": {"c"}} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, "e.jsonl")
			h := f.hook()
			f.flags = append(f.flags, "--out", h.url, "--webhook-give-up", "300ms")
			f.add(f.dump("old"))
			h.down.Store(true)
			f.start(f.dump("a", "b")).Exits(1)
			f.start(f.dump("a", "b")).Exits(1)
			h.down.Store(false)
			f.add(f.dump(next...))
			f.add(f.dump(next...))
			rig.Same(t, rig.Parse(t, h.received.String()), f.events("e.jsonl"))
		})
	}
}

func TestAnOutputIsGivenWhatOnlyAnotherHolds(t *testing.T) {
	f := newFleet(t, "e.sqlite")
	f.add(f.dump("gone", "a"))
	f.add(f.dump("a", "b"), "--out", "new.jsonl").Says("copying.*source=a")
	all := f.has("e.sqlite", "gone finished", "a finished", "b finished")
	rig.Same(t, f.events("new.jsonl"), rig.Where(all, func(e *event.Event) bool { return e.Source != "gone" }))
}

func TestForgettingAppendDestroysNothing(t *testing.T) {
	for _, output := range []string{"e.sqlite", "e.msgpack"} {
		t.Run(output, func(t *testing.T) {
			f := newFleet(t, output)
			f.plain(f.dump("a")).Exits(0)
			if other := f.plain(f.dump("b")); output == "e.sqlite" {
				other.Exits(1)
				other.Says("would erase it")
				f.has(output, "a finished")
			} else {
				other.Exits(0)
				f.has(output, "b finished")
				f.plain(f.dump("a")).Exits(0)
			}
			f.add(f.dump("a", "b"))
			forgetful := f.plain(f.dump("b", "c"))
			forgetful.Exits(1)
			forgetful.Says(`not given now \(a\).*add --append`)
			f.has(output, "a finished", "b finished")
			f.plain(f.dump("b", "a")).Exits(0)
			f.has(output, "b finished", "a finished")
		})
	}
}

func TestOtherSettingsAreMentioned(t *testing.T) {
	f := newFleet(t, "e.jsonl")
	f.add(f.dump("a"))
	f.add(f.dump("a"), "--safety").Says("imported with other settings.*no watch rules")
	f.add(f.dump("b"), "--threshold", "0.4").Says("other settings than the one before.*threshold 0.5")
	if log := f.add(f.dump("b", "c"), "--threshold", "0.4").Stderr.String(); strings.Contains(log, "WRN") {
		t.Errorf("the same settings raise a warning:\n%s", log)
	}
}

func TestASecondImportAtOnceIsRefused(t *testing.T) {
	f := newFleet(t, "e.sqlite", "e.jsonl")
	first := f.stuckInLong(f.dump("long"))
	second := f.start(f.dump("b"))
	second.Exits(1)
	second.Says("is writing to it")
	first.Kill()
	f.add(f.dump("long"))
	f.has("e.sqlite", "long finished")
}

func TestADamagedOutputKeepsWhatCanBeRead(t *testing.T) {
	for _, output := range []string{"e.jsonl", "e.msgpack", "e.sqlite"} {
		t.Run(output, func(t *testing.T) {
			f := newFleet(t, output)
			f.add(f.dump("gone", "a", "b", "c"))
			content := []byte(rig.Content(f.path(output)))
			clear(content[len(content)-3*4096:][:8192]) // well after the events of gone
			rig.Must(t, os.WriteFile(f.path(output), content, 0o600))

			p := f.start(f.dump("a", "b", "c"))
			p.Exits(1)
			if kept := p.Says(`may lack some of the earlier imports.* kept as (\S+)`); rig.Content(kept) == "" {
				t.Error("the damaged file is gone")
			}
			f.add(f.dump("a", "b", "c"))
			got := f.events(output)
			slices.SortStableFunc(got, func(a, b *event.Event) int { return strings.Compare(a.Source, b.Source) })
			rig.Same(t, got, f.undisturbed("a", "b", "c", "gone"))
		})
	}
}

func TestOutputsThatCannotSayWhatTheyHoldAreRefused(t *testing.T) {
	f := newFleet(t)
	for flags, why := range map[string]string{
		"--out -":                        "needs an --out that keeps every event",
		"--out e.jsonl --out e.txt":      "cannot add to the dump",
		"--out e.jsonl --rotate-size 1M": "while it rotates",
	} {
		p := f.start(f.dump("a"), strings.Fields(flags)...)
		p.Exits(2)
		p.Says(why)
	}
	rig.Must(t, os.WriteFile(f.path("notes.jsonl"), []byte("my notes\n"), 0o600))
	f.start(f.dump("a"), "--out", "notes.jsonl").Exits(1)
	if left, _ := os.ReadDir(f.folder); len(left) != 1 || rig.Content(f.path("notes.jsonl")) != "my notes\n" {
		t.Errorf("the folder has changed: %v", left)
	}
}
