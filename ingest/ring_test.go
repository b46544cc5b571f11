package ingest

import (
	"math/rand/v2"
	"testing"
	"time"

	"roadstream/event"
	"roadstream/internal/clip/wire"
)

func TestHurriedBacklogBecomesAGap(t *testing.T) {
	r := newRing()
	r.put(&wire.Clip{Frames: make([]wire.Frame, 6), Deadline: time.Now().Add(time.Hour)})
	r.put(wire.Marker(event.Finished, ""))
	r.capDeadlines(time.Now().Add(-time.Second))
	if clip := r.take(); !clip.EndsRun() || clip.Shed == nil || clip.Shed.Frames != 6 {
		t.Errorf("got %+v", clip)
	}
}

func TestRingStaysBoundedAndAccountsForEveryFrame(t *testing.T) {
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 0))
		r := newRing()
		c := camera{ring: r}
		sampled, accounted := 0, 0
		var state event.State
		check := func(clip *wire.Clip) {
			if gap := clip.Shed; gap != nil {
				if gap.First != accounted+1 || gap.Last.Number != accounted+gap.Frames {
					t.Fatalf("seed %d: after frame %d comes the gap %+v", seed, accounted, gap)
				}
				accounted += gap.Frames
			}
			for _, frame := range clip.Frames {
				if accounted++; frame.At.Number != accounted {
					t.Fatalf("seed %d: got frame %d, want %d", seed, frame.At.Number, accounted)
				}
			}
			if clip.Status != nil {
				if clip.Status.State == state {
					t.Fatalf("seed %d: %s twice", seed, state)
				}
				state = clip.Status.State
			} else if len(r.queue) > 0 && clip.Deadline.IsZero() {
				t.Fatalf("seed %d: a late clip was kept, though more were waiting", seed)
			}
		}
		for range 2000 {
			switch roll := random.IntN(100); {
			case roll < int(seed%3)*30: // the pipeline is away, slow or quick
				if clip := r.poll(); clip != nil {
					check(clip)
				}
			case roll > 85:
				c.announce([]event.State{event.Online, event.Offline}[roll%2], "", time.Now())
			default:
				clip := &wire.Clip{Frames: []wire.Frame{{At: wire.Moment{Number: sampled + 1}}, {At: wire.Moment{Number: sampled + 2}}}}
				if sampled += 2; random.IntN(3) > 0 {
					clip.Deadline = time.Now().Add(time.Hour)
				}
				r.put(clip)
			}
			if len(r.queue) > ringClips+ringMarkers {
				t.Fatalf("seed %d: the ring holds %d", seed, len(r.queue))
			}
		}
		for clip := r.poll(); clip != nil; clip = r.poll() {
			check(clip)
		}
		if accounted != sampled || state != c.state {
			t.Errorf("seed %d: %d of %d frames, and %s where the camera is %s", seed, accounted, sampled, state, c.state)
		}
	}
}
