package history

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"roadstream/event"
	"roadstream/test/rig"
)

type inputKind string

const (
	smallDump inputKind = "a dump"
	bulkyDump inputKind = "a dump that outgrows --keep-bytes"
	videos    inputKind = "videos"
)

// batch is what a command is given. It has few forms, so that histories share their undisturbed runs.
type batch struct {
	kind                          inputKind
	withoutA, changedB, withThird bool
}

type source struct {
	name   string
	length int // in a unit that the kind of input sets
}

func newBatch(random *rand.Rand) batch {
	kinds := slices.Concat(slices.Repeat([]inputKind{smallDump}, 17), slices.Repeat([]inputKind{videos}, 2), []inputKind{bulkyDump})
	return batch{kind: pick(random, kinds), withThird: random.IntN(2) == 0}
}

func pick[T any](random *rand.Rand, choices []T) T { return choices[random.IntN(len(choices))] }

// edited changes, adds or removes a source.
func (b batch) edited(random *rand.Rand) batch {
	feature := pick(random, []*bool{&b.withoutA, &b.changedB, &b.withThird})
	*feature = !*feature
	return b
}

func (b batch) String() string { return fmt.Sprint(b.kind, " of ", b.sources()) }

func (b batch) sources() []source {
	all := []source{{"a", 2}, {"b", 3}}
	if b.changedB {
		all[1].length--
	}
	if b.withThird {
		all = append(all, source{"c", 1})
	}
	if b.withoutA {
		return all[1:]
	}
	return all
}

// library makes each input, and each undisturbed run, once.
type library struct {
	model   string
	mutex   sync.Mutex
	content map[any]string
	runs    sync.Map // batch to *reference
}

func newLibrary(t *testing.T) *library {
	return &library{model: rig.Model(t), content: map[any]string{}}
}

func (l *library) contentOf(t *testing.T, kind inputKind, s source) string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	key := [2]any{kind, s}
	if l.content[key] == "" {
		switch kind {
		case videos:
			l.content[key] = rig.Content(rig.Video(t, "v.mp4", 4*s.length))
		case smallDump:
			l.content[key] = rig.Content(rig.Dump(t, 40*s.length, 4, s.name))
		case bulkyDump:
			l.content[key] = rig.Content(rig.Dump(t, 360*s.length, 25, s.name))
		}
	}
	return l.content[key]
}

// lay writes a batch's files, and returns the arguments that name them.
func (l *library) lay(t *testing.T, b batch, folder string) (arguments []string) {
	write := func(name, content string) string {
		path := filepath.Join(folder, name)
		rig.Must(t, os.WriteFile(path, []byte(content), 0o600))
		return path
	}
	var dump strings.Builder
	for _, s := range b.sources() {
		if content := l.contentOf(t, b.kind, s); b.kind == videos {
			arguments = append(arguments, write(s.name+".mp4", content))
		} else {
			dump.WriteString(content)
		}
	}
	if b.kind == videos {
		return append(arguments, "--model", l.model, "--size", rig.Tiny, "--threshold", rig.Threshold, "--threads", "1")
	}
	return []string{"--detections", write("detections.txt", dump.String()), "--fps", "12"}
}

// reference is what an undisturbed run makes of a batch, by source.
type reference struct {
	once   sync.Once
	events map[string][]*event.Event
	lines  map[string][]string
	work   time.Duration
}

func (l *library) undisturbed(t *testing.T, b batch) *reference {
	stored, _ := l.runs.LoadOrStore(b, new(reference))
	r := stored.(*reference)
	r.once.Do(func() {
		folder := t.TempDir()
		command := rig.Command(append([]string{"run", "--out", folder + "/e.msgpack", "--out", folder + "/e.txt"}, l.lay(t, b, folder)...)...)
		rig.StartCommand(t, command).Exits(0)
		events := rig.Events(t, folder+"/e.msgpack")
		rig.Sound(t, events)
		r.events, r.lines = bySource(events), linesBySource(rig.Content(folder+"/e.txt"))
		r.work = command.ProcessState.UserTime() + command.ProcessState.SystemTime()
		t.Logf("undisturbed, %v takes %v and makes %d events, in %d bytes", b, r.work, len(events), len(rig.Content(folder+"/e.msgpack")))
	})
	if len(r.events) != len(b.sources()) {
		t.Fatalf("there is no undisturbed run of %v to compare with", b)
	}
	return r
}
