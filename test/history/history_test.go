// Package history puts a replay through seeded histories of mishaps. Whatever happens, exit status 0
// must mean that every output is what an undisturbed run makes.
package history

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"roadstream/test/rig"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the seed of the first history")
	count     = flag.Int("histories", 30, "how many histories to run")
)

func TestMain(m *testing.M) { rig.Main(m) }

func TestHistories(t *testing.T) {
	rig.Slow(t)
	runHistories(t, func(begun, _ int) bool { return begun < *count })
}

func TestSoakHistories(t *testing.T) {
	rig.Soak(t)
	runHistories(t, func(_, kills int) bool { return kills < 1000 && !t.Failed() })
}

// runHistories runs several at once, whatever -parallel says, since they mostly wait.
func runHistories(t *testing.T, more func(begun, kills int) bool) {
	const atOnce = 6
	var (
		library                    = newLibrary(t)
		begun, ran, lacking, kills atomic.Int64
		workers                    sync.WaitGroup
	)
	for range atOnce {
		workers.Go(func() {
			for n := begun.Add(1) - 1; more(int(n), int(kills.Load())); n = begun.Add(1) - 1 {
				seed := *firstSeed + uint64(n)
				t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
					ran.Add(1)
					h := newHistory(t, library, seed)
					if !h.unfold() {
						lacking.Add(1)
					}
					kills.Add(int64(h.kills))
				})
			}
		})
	}
	workers.Wait()
	t.Logf("%d histories, with %d kills; %d ended by saying what an output lacks", ran.Load(), kills.Load(), lacking.Load())
	if lacking.Load() > ran.Load()/5 {
		t.Error("too few histories ended whole")
	}
}

// history is one command, which is given again and again while things go wrong.
type history struct {
	t      *testing.T
	random *rand.Rand
	*library
	*outputs
	batch   batch
	inputs  string // a folder
	expires bool   // the broker keeps events for keepFor
	kills   int
}

func newHistory(t *testing.T, library *library, seed uint64) *history {
	random := rand.New(rand.NewPCG(seed, 0))
	h := &history{t: t, random: random, library: library, inputs: t.TempDir(), batch: newBatch(random), expires: random.IntN(3) == 0}
	h.outputs = newOutputs(t, random, h.batch.kind != bulkyDump, seed%4 == 0 && h.batch.kind == smallDump)
	t.Logf("%v to %q; expires: %v, slow: %v", h.batch, h.flags(), h.expires, h.slow)
	return h
}

var saysWhatIsMissing = regexp.MustCompile(`(lacks|missed) .*\d`)

// unfold reports whether the history ended whole.
func (h *history) unfold() bool {
	for range 1 + h.random.IntN(3) {
		if h.disturbedTry() {
			continue // the next try replaces what this one made, or passes over it
		}
		for _, mishap := range []func(){h.cutOutput, h.cutBroker, h.editInputs, h.letEventsExpire} {
			if h.random.IntN(3) == 0 {
				mishap()
			}
		}
	}
	last := h.start()
	for h.movedAway(last) {
		last = h.start()
	}
	if h.appends && last.Wait() == 1 && strings.Contains(last.Stderr.String(), "may lack some of the earlier imports") {
		h.judge(last) // a damaged file is reported once
		last = h.start()
	}
	if h.judge(last) {
		return true
	}
	if !saysWhatIsMissing.MatchString(last.Stderr.String()) {
		h.t.Fatal("the last try failed, and does not say what is missing")
	}
	h.t.Log(last.Stderr.String())
	return false
}

func (h *history) start() *rig.Process {
	arguments := slices.Concat([]string{"run"}, h.lay(h.t, h.batch, h.inputs), h.flags())
	if h.expires {
		arguments = append(arguments, "--keep-for", keepFor.String())
	}
	if h.batch.kind == bulkyDump {
		arguments = append(arguments, "--keep-bytes", fmt.Sprint(keepBytes))
	}
	command := rig.Command(arguments...)
	command.Dir = h.folder
	return rig.StartCommand(h.t, command)
}

// movedAway does as a try says that will not erase a database of other footage, and reports whether it said so.
func (h *history) movedAway(try *rig.Process) bool {
	try.Wait()
	said := regexp.MustCompile(`(\S+\.sqlite) holds footage that is not given now`).FindStringSubmatch(try.Stderr.String())
	if said != nil {
		path := filepath.Join(h.folder, said[1])
		rig.Must(h.t, os.Remove(path), os.RemoveAll(path+"-wal"), os.RemoveAll(path+"-shm"))
	}
	return said != nil
}

// judge waits for a try. If that claims to have finished, it must have.
func (h *history) judge(try *rig.Process) (finished bool) {
	status := try.Wait()
	h.t.Log("exit status", status)
	h.notePrinted(try.Stdout.String())
	if status == 0 {
		h.compare(h.undisturbed(h.t, h.batch))
	}
	return status == 0
}
