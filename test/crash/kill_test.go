package crash

import (
	"flag"
	"fmt"
	"sync"
	"testing"
	"time"

	"roadstream/test/rig"
)

var firstSeed = flag.Uint64("seed", 1, "the first of the seeds that order and time the faults")

// seeds runs its cases all at once, whatever -parallel says, since they mostly wait.
func seeds(t *testing.T, count uint64, test func(t *testing.T, seed uint64)) {
	t.Helper()
	var cases sync.WaitGroup
	for seed := *firstSeed; seed < *firstSeed+count; seed++ {
		cases.Go(func() { t.Run(fmt.Sprint("seed", seed), func(t *testing.T) { test(t, seed) }) })
	}
	cases.Wait()
}

// The replay meets 14 kills. Tube and the sink die in the long outage too, so that neither
// they nor the broker remember what was sent.
func TestKillsChangeNothing(t *testing.T) {
	t.Parallel()
	const window = 500 * time.Millisecond
	f := newFootage(t, 360, quick)
	seeds(t, 1, func(t *testing.T, seed uint64) {
		r := newReplay(t, f, 1, seed)
		r.rememberIDsFor(window)
		r.suffer(r.rounds(2, r.outage(eventsStream, 0), r.outage(eventsStream, 3*window, "tube", "sink"))...)
	})
}

func TestSoakKillsChangeNothing(t *testing.T) {
	rig.Soak(t)
	t.Parallel()
	f := newFootage(t, 720, slow)
	seeds(t, 4, func(t *testing.T, seed uint64) {
		r := newReplay(t, f, 1, seed)
		blip := r.outage(eventsStream, 0)
		long := r.outage(eventsStream, r.stream(eventsStream).Config.Duplicates+10*time.Second, "tube", "sink")
		r.suffer(r.rounds(4, blip, blip, blip, blip, long)...)
	})
}
