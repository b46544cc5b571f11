package deploy_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"roadstream/event"
	"roadstream/test/rig"
)

func segments(folder, kind string) []string {
	names, _ := filepath.Glob(filepath.Join(folder, "e.*."+kind))
	return names
}

// joined reads each segment alone, and fails on one that is torn or too large.
func joined(t *testing.T, names []string, limit int) (events []*event.Event) {
	t.Helper()
	for _, name := range names {
		content := rig.Content(name)
		if content == "" || len(content) > limit {
			t.Fatalf("%s has %d bytes", name, len(content))
		}
		for e, err := range event.Read(strings.NewReader(content)) {
			rig.Must(t, err)
			events = append(events, e)
		}
	}
	return events
}

// The segments are so small that the sink spends most of its time rotating, which is where the kills land.
func TestAKilledSinkRotatesWithoutLossOrRepeat(t *testing.T) {
	t.Parallel()
	_, url := rig.Broker(t)
	folder := t.TempDir()
	whole := filepath.Join(folder, "whole.jsonl")
	rig.Run(t, "run", "--nats", url, "--detections", rig.Dump(t, 500, 3, "a"), "--out", whole)
	want := rig.Events(t, whole)

	arguments := []string{"sink", "--nats", url, "--rotate-size", "4kB", "--out", folder + "/e.jsonl", "--out", folder + "/e.msgpack"}
	random := rand.New(rand.NewPCG(3, 5))
	for range 12 {
		before := len(segments(folder, "jsonl"))
		if before >= 150 {
			break
		}
		sink := rig.Start(t, arguments...)
		rig.Await(t, "another segment", func() bool { return len(segments(folder, "jsonl")) > before })
		time.Sleep(time.Duration(random.IntN(3000)) * time.Microsecond)
		sink.Kill()
	}
	sink := rig.Start(t, arguments...)
	for _, kind := range []string{"jsonl", "msgpack"} {
		rig.Await(t, "the last event", func() bool {
			names := segments(folder, kind)
			return len(names) > 0 && strings.Contains(rig.Content(names[len(names)-1]), "finished")
		})
		rig.Same(t, joined(t, segments(folder, kind), 4000), want)
	}
	sink.Says("sink is ready")
}

func TestRunKeepsTheNewestSegments(t *testing.T) {
	t.Parallel()
	folder, dump := t.TempDir(), rig.Dump(t, 100, 3, "a")
	want := rig.Parse(t, rig.Run(t, "run", "--detections", dump, "--out", "-").Stdout.String())
	for range 2 { // the second replaces the first
		rig.Run(t, "run", "--detections", dump, "--out", folder+"/e.jsonl", "--rotate-size", "10kB", "--rotate-keep", "3")
		got := joined(t, segments(folder, "jsonl"), 10000)
		rig.Same(t, got, want[len(want)-len(got):])
		if left, _ := os.ReadDir(folder); len(left) != 3+1 {
			t.Fatalf("want three segments and their ledger, got %v", left)
		}
	}
}

func TestRefusesSenselessSinkFlags(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	for flags, advice := range map[string]string{
		"--out e.jsonl --rotate-keep 3":    "needs --rotate-size",
		"--out e.jsonl --rotate-size 100":  "such as 100MB",
		"--out e.jsonl --rotate-every=-1h": "1s or more",
		"--out e.txt --rotate-size 1MB":    "a dump cannot rotate",
		"--out - --rotate-size 1MB":        "only files rotate",
		"--gather van.1":                   "one word",
	} {
		command := rig.Command(strings.Fields("sink " + flags)...)
		command.Dir = folder
		sink := rig.StartCommand(t, command)
		sink.Exits(2)
		sink.Says(advice)
	}
}
