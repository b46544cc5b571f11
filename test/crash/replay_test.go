package crash

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"roadstream/event"
	"roadstream/test/rig"
)

// footage is a video, and what an undisturbed run makes of it.
type footage struct {
	video, model string
	size         string
	events       []*event.Event
	dump         string
}

// The frames' size sets the pace of a replay, which must outlast its faults. A node of a cluster is the slowest to
// come back.
const quick, slow = "96x64", rig.Small

func newFootage(t *testing.T, frames int, size string) footage {
	t.Helper()
	f, folder := footage{video: rig.Video(t, "v.mp4", frames), model: rig.Model(t), size: size}, t.TempDir()
	rig.Run(t, slices.Concat([]string{"run"}, f.runFlags(), outputs(folder))...)
	f.events, f.dump = rig.Events(t, folder+"/e.jsonl"), rig.Content(folder+"/e.txt")
	rig.Sound(t, f.events)
	return f
}

func (f footage) runFlags() []string {
	return []string{f.video, "--model", f.model, "--size", f.size, "--threshold", rig.Threshold, "--threads", "1"}
}

// replay is footage on its way through a site.
type replay struct {
	*site
	footage
	random *rand.Rand
}

func newReplay(t *testing.T, f footage, nodes int, seed uint64) *replay {
	t.Helper()
	r := &replay{site: newSite(t, nodes), footage: f, random: rand.New(rand.NewPCG(seed, 0))}
	r.serve(f.model)
	return r
}

// suffer plays the footage, and brings on each fault at a random moment. The moments are places in
// the events stream, so that a slow machine meets as many faults as a quick one.
func (r *replay) suffer(faults ...func()) {
	r.t.Helper()
	r.start("ingest", r.video, "--size", r.size)
	share, seen := len(r.events)*3/4/len(faults), 0
	for i, fault := range faults {
		due := max(i*share+r.random.IntN(share), seen) + 1
		began := time.Now()
		rig.Await(r.t, "the replay to move on", func() bool { return r.published() >= due })
		r.t.Logf("event %d came after %.1f s", due, time.Since(began).Seconds())
		time.Sleep(time.Duration(r.random.IntN(20_000)) * time.Microsecond)
		fault()
		if seen = r.published(); seen >= len(r.events) {
			r.t.Fatalf("the replay was over by fault %d of %d", i+1, len(faults))
		}
	}
	r.stages["ingest"].Exits(0)
	r.compare()
}

// crash kills a stage and starts it again.
func (r *replay) crash(command string) func() {
	return func() {
		stage := r.stages[command]
		if command != "ingest" {
			stage.Says("is ready")
		}
		stage.kill()
		r.t.Log("killed", command)
		stage.start()
	}
}

// outage kills the node that leads a stream, and some stages with it, and starts them again later.
func (r *replay) outage(stream string, length time.Duration, commands ...string) func() {
	return func() {
		victims := []*service{r.leader(stream)}
		for _, command := range commands {
			victims = append(victims, r.stages[command])
		}
		for _, victim := range victims {
			victim.kill()
		}
		r.t.Log("killed the leader of", stream, commands, "for", length)
		time.Sleep(length)
		for _, victim := range victims {
			victim.start()
		}
	}
}

// rounds returns, shuffled, so many kills of each stage, and the other faults.
func (r *replay) rounds(count int, others ...func()) []func() {
	faults := slices.Concat(others, slices.Repeat([]func(){
		r.crash("ingest"), r.crash("detect"), r.crash("correct"), r.crash("tube"), r.crash("sink"),
	}, count))
	r.random.Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })
	return faults
}

func (r *replay) compare() {
	r.t.Helper()
	for _, name := range []string{"/e.jsonl", "/e.msgpack"} {
		rig.Same(r.t, rig.AwaitEnd(r.t, r.folder+name, 1), r.events)
	}
	rig.Await(r.t, "the whole dump", func() bool { return len(rig.Content(r.folder+"/e.txt")) >= len(r.dump) })
	if rig.Content(r.folder+"/e.txt") != r.dump {
		r.t.Error("the dumps differ")
	}
	if got := r.published(); got != len(r.events) {
		r.t.Errorf("the stream has %d events, want %d", got, len(r.events))
	}
	late := rig.Start(r.t, "events", "--nats", r.url)
	rig.Await(r.t, "a late subscriber", func() bool { return strings.Count(late.Stdout.String(), "\n") >= len(r.events) })
	rig.Same(r.t, rig.Parse(r.t, late.Stdout.String()), r.events)
}
