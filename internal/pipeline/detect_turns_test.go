package pipeline

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"roadstream/internal/clip/wire"
)

// overload plays sources, ingest's windows and detect workers on a simulated clock.
type overload struct {
	cameras, files, workers, inFlight, window int
	inference, period, maxLag                 time.Duration
	refill                                    time.Duration // from a clip's answer to room in its window, at most
	lateCamera                                bool          // one more, whose clock is far behind
}

type simulatedSource struct {
	name     string
	file     bool
	clock    time.Duration
	next     time.Time   // when it cuts a clip
	ring     []time.Time // deadlines
	window   []*simulatedClip
	detected int
}

type simulatedClip struct {
	source           *simulatedSource
	deadline, passes time.Time
}

func (o overload) feed(s *simulatedSource, now time.Time) (sent []*simulatedClip) {
	for len(s.window) > 0 && !s.window[0].passes.IsZero() && now.After(s.window[0].passes) {
		s.window = s.window[1:]
	}
	if !s.file && !now.Before(s.next) {
		s.ring, s.next = append(s.ring, now.Add(o.maxLag)), s.next.Add(o.period)
	}
	for len(s.ring) > 1 && now.After(s.ring[0]) {
		s.ring = s.ring[1:]
	}
	for len(s.window) < o.window && (s.file || len(s.ring) > 0) {
		clip := &simulatedClip{source: s}
		if !s.file {
			clip.deadline, s.ring = s.ring[0].Add(s.clock), s.ring[1:]
		}
		s.window, sent = append(s.window, clip), append(sent, clip)
	}
	return sent
}

// play returns how many clips of each source were detected, the files last.
func (o overload) play(random *rand.Rand, length time.Duration) (detected []int) {
	start := time.Unix(1e9, 0)
	now := start
	upTo := func(d time.Duration) time.Duration { return time.Duration(random.Int64N(int64(d) + 1)) }
	sources := make([]*simulatedSource, 0, o.cameras+o.files)
	spread := time.Duration(random.IntN(2)) * o.period // half of the rigs have their cameras in step
	for i := range cap(sources) {
		sources = append(sources, &simulatedSource{name: fmt.Sprint(i), file: i >= o.cameras, next: start.Add(upTo(spread))})
	}
	if o.lateCamera {
		sources = append(sources, &simulatedSource{name: "late", clock: -time.Hour, next: start})
	}
	workers := make([]*turns, o.workers)
	for i := range workers {
		workers[i] = newTurns(func(outcome turn) {
			for j, other := range workers {
				if j != i {
					other.hear(outcome, now)
				}
			}
		})
	}
	var queue []*simulatedClip
	free := make([]time.Time, o.workers*o.inFlight)
	for ; now.Sub(start) < length; now = now.Add(20 * time.Millisecond) {
		for _, s := range sources {
			queue = append(queue, o.feed(s, now)...)
		}
		for slot := range free {
			for len(queue) > 0 && !now.Before(free[slot]) {
				clip := queue[0]
				queue = queue[1:]
				asking := &wire.Clip{Source: clip.source.name, Deadline: clip.deadline, Frames: make([]wire.Frame, 1), Ahead: []float64{o.period.Seconds()}}
				switch refill := o.refill/2 + upTo(o.refill/2); {
				case workers[slot%o.workers].ask(asking, now) == "":
					clip.source.detected++
					workers[slot%o.workers].took(o.inference)
					free[slot] = now.Add(o.inference)
					clip.passes = free[slot].Add(refill)
				case clip.source.file:
					queue, free[slot] = append(queue, clip), now.Add(requeuePause)
				default:
					clip.passes = now.Add(refill)
				}
			}
		}
	}
	for _, s := range sources[:o.cameras+o.files] {
		detected = append(detected, s.detected)
	}
	return detected
}

func sum(numbers []int) (total int) {
	for _, n := range numbers {
		total += n
	}
	return total
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func TestAnyOverloadIsSharedEvenly(t *testing.T) {
	const length, ms = 10 * time.Minute, time.Millisecond
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 0))
		o := overload{
			cameras: oneOf(random, 2, 2, 3, 5, 16), files: oneOf(random, 0, 0, 1),
			workers: oneOf(random, 1, 1, 2, 3), inFlight: oneOf(random, 1, 2, 3), window: oneOf(random, 2, 4, 4, 8),
			inference: oneOf(random, 300*ms, 500*ms, 1500*ms, 3000*ms, 8000*ms), period: oneOf(random, 500*ms, 500*ms, 2000*ms),
			maxLag: oneOf(random, 500*ms, 1400*ms, 5000*ms), refill: oneOf(random, 20*ms, 300*ms, 1000*ms),
		}
		if time.Duration(o.cameras)*o.inference <= time.Duration(o.workers*o.inFlight)*o.period {
			continue
		}
		detected := o.play(random, length)
		// A camera's window may not let it use an even share, even when it is alone.
		alone := o
		alone.cameras, alone.files = 1, 0
		due := min(sum(detected)/len(detected), alone.play(random, length)[0])
		if least := slices.Min(detected); least == 0 || least+1 < due*85/100 {
			t.Errorf("seed %d, %+v: each was due %d, and they had %v", seed, o, due, detected)
		}
	}
}

func TestSharingKeepsTheDetectorBusy(t *testing.T) {
	const length, ms = 20 * time.Minute, time.Millisecond
	for _, o := range []overload{
		{cameras: 2, inference: 300 * ms}, {cameras: 2, inference: 3000 * ms}, {cameras: 3, inference: 500 * ms},
		{cameras: 64, inference: 100 * ms}, {cameras: 3, files: 1, inference: 500 * ms}, {cameras: 3, lateCamera: true, inference: 500 * ms},
	} {
		o.workers, o.inFlight, o.window, o.period, o.maxLag, o.refill = 1, 1, 4, 500*ms, 1400*ms, 20*ms
		if detected, capacity := sum(o.play(rand.New(rand.NewPCG(1, 0)), length)), int(length/o.inference); detected < capacity*9/10 {
			t.Errorf("%+v: %d clips were detected, with room for %d", o, detected, capacity)
		}
	}
}

func TestADetectorThatKeepsUpShedsNothing(t *testing.T) {
	const ms = time.Millisecond
	o := overload{cameras: 4, workers: 1, inFlight: 1, window: 4, inference: 120 * ms, period: 500 * ms, maxLag: 1400 * ms, refill: 20 * ms}
	if detected := o.play(rand.New(rand.NewPCG(1, 0)), 10*time.Minute); slices.Min(detected) < 1200-o.window {
		t.Errorf("of 1200 clips each, the sources had %v", detected)
	}
}
