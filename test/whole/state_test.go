package whole_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"roadstream/event"
	"roadstream/test/rig"
)

const streams = "jetstream/$G/streams/"

func zeroFiles(t *testing.T, root string) {
	rig.Must(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		return os.WriteFile(path, make([]byte, len(rig.Content(path))), 0o600)
	}))
}

func makeFile(t *testing.T, path string) {
	rig.Must(t, os.RemoveAll(path), os.WriteFile(path, []byte("no folder"), 0o600))
}

func garbleConsumers(t *testing.T, folder string) {
	consumers, _ := filepath.Glob(folder + "/*")
	if len(consumers) == 0 {
		t.Fatal("there is no consumer to damage in", folder)
	}
	for _, consumer := range consumers {
		rig.Must(t, os.WriteFile(consumer+"/o.dat", make([]byte, 20), 0o600))
	}
}

func TestAReplaySetsDamagedStateAsideAndIsWhole(t *testing.T) {
	t.Parallel()
	arguments, out, want := killedDuringB(t)
	folder, asKilled := filepath.Dir(out), t.TempDir()
	rig.Must(t, os.CopyFS(asKilled, os.DirFS(folder)))
	for name, test := range map[string]struct {
		damage    func(*testing.T, string)
		part      string
		runsAgain bool
	}{
		"all zeros":            {zeroFiles, "", true},
		"a worker's queue":     {garbleConsumers, streams + "ROAD_DETECTIONS/obs", false},
		"a file for events":    {makeFile, streams + "ROAD_EVENTS/msgs", false},
		"a file for snapshots": {makeFile, streams + "KV_road_checkpoints", false},
		"a file for streams":   {makeFile, "jetstream", false},
	} {
		t.Run(name, func(t *testing.T) { // one at a time, as the state names the output's path
			rig.Must(t, os.RemoveAll(folder), os.CopyFS(folder, os.DirFS(asKilled)))
			test.damage(t, filepath.Join(out+".roadstream-state", test.part))
			kept := setsAsideAndIsWhole(t, arguments, out, want)
			if test.runsAgain {
				rig.Run(t, arguments...)
				onlyTheDamageStays(t, out, kept)
			}
		})
	}
}

// That queue is read again only if b is still under way at the kill, so b is long.
func TestAReplaySetsTubesDamagedQueueAside(t *testing.T) {
	t.Parallel()
	dump := rig.File(t, "d.txt", rig.Content(rig.Dump(t, 120, 3, "a"))+rig.Content(rig.Dump(t, 3000, 1, "b")))
	arguments, out, want := killedDuring(t, dump)
	garbleConsumers(t, filepath.Join(out+".roadstream-state", streams, "ROAD_LABELLED/obs"))
	setsAsideAndIsWhole(t, arguments, out, want)
}

func setsAsideAndIsWhole(t *testing.T, arguments []string, out string, want []*event.Event) (kept string) {
	t.Helper()
	kept = rig.Run(t, arguments...).Says(`state is damaged.* kept=(\S+)`)
	rig.Same(t, rig.Events(t, out), want)
	onlyTheDamageStays(t, out, kept)
	return kept
}

func onlyTheDamageStays(t *testing.T, out, kept string) {
	t.Helper()
	_, err := os.Stat(kept)
	if left, _ := os.ReadDir(out + ".roadstream-state"); err != nil || len(left) != 1 {
		t.Errorf("want what was damaged to be all that stays, but the state has %v: %v", left, err)
	}
}

func TestALiveRunGoesOnAfterDamagedStateButIsNotCalledWhole(t *testing.T) {
	t.Parallel()
	out := filepath.Join(t.TempDir(), "e.jsonl")
	rig.Must(t, os.MkdirAll(out+".roadstream-state/"+streams+"ROAD_EVENTS", 0o700))
	makeFile(t, out+".roadstream-state/"+streams+"ROAD_EVENTS/msgs")

	run := rig.Start(t, "run", "--live", rig.Video(t, "a.mp4", 8), "--model", rig.Model(t), "--size", rig.Tiny, "--out", out)
	run.Exits(1)
	run.Says("may lack the last events")
	rig.AwaitEnd(t, out, 1)
}

func TestStateThatLacksItsKeyIsNotCalledDamaged(t *testing.T) {
	t.Parallel()
	state, dump := t.TempDir(), rig.Dump(t, 5, 1, "a")
	config := rig.File(t, "nats.conf", `jetstream { key: "a key for this test" }`)
	broker := rig.Start(t, "broker", "--listen", "127.0.0.1:0", "--state", state, "--config", config)
	rig.Run(t, "run", "--detections", dump, "--nats", broker.Says(`broker is ready url=(\S+)`))
	broker.Signal(syscall.SIGTERM)
	broker.Exits(0)

	run := rig.Start(t, "run", "--detections", dump, "--state", state)
	run.Exits(1)
	run.Says("cannot use .* no main key")
	if _, err := os.Stat(state + "/damaged"); err == nil {
		t.Error("sound state was set aside")
	}
}

func TestASecondWriterChangesNothing(t *testing.T) {
	t.Parallel()
	dump, hook, folder := rig.Dump(t, 120, 3, "a", "b"), newGate(t, "b"), t.TempDir()
	out, link := folder+"/e.jsonl", folder+"/link.jsonl"
	first := rig.Start(t, "run", "--detections", dump, "--out", out, "--out", hook.url)
	rig.AwaitEnd(t, out, 1)
	rig.Must(t, os.Link(out, link))
	own := rig.File(t, "own.jsonl", "")
	for _, outputs := range [][]string{{"--out", out}, {"--out", link}, {"--out", own, "--out", out}, {"--out", own, "--out", link}} {
		second := rig.Start(t, append([]string{"run", "--detections", dump}, outputs...)...)
		second.Exits(1)
		second.Says("is writing to it")
		_, err := os.Stat(outputs[1] + ".roadstream-state")
		if isFirsts := outputs[1] == out; (err == nil) != isFirsts || rig.Content(own) != "" {
			t.Errorf("%v changed a file, or the state folders: %v", outputs, err)
		}
	}
	hook.open()
	first.Exits(0)
	rig.Same(t, rig.Events(t, out), undisturbed(t, dump))
}
