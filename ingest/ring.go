package ingest

import (
	"slices"
	"sync"
	"time"

	"roadstream/internal/clip/wire"
)

const (
	// ringClips bounds memory however long --max-lag is.
	ringClips = 64
	// ringMarkers bounds the status markers of a camera that keeps reconnecting while the pipeline takes nothing.
	ringMarkers = 64
)

// ring holds a live source's clips until the pipeline asks for them. It never blocks the source.
type ring struct {
	mutex sync.Mutex
	queue []*wire.Clip
	added chan struct{}
}

func newRing() *ring { return &ring{added: make(chan struct{}, 1)} }

func (r *ring) put(clip *wire.Clip) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.queue = append(r.queue, clip)
	r.shed()
	select {
	case r.added <- struct{}{}:
	default:
	}
}

// capDeadlines brings the waiting clips' deadlines forward.
func (r *ring) capDeadlines(deadline time.Time) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, clip := range r.queue {
		if clip.Deadline.After(deadline) {
			clip.Deadline = deadline
		}
	}
}

// take waits for the oldest clip that is still worth sending.
func (r *ring) take() *wire.Clip {
	for {
		if clip := r.poll(); clip != nil {
			return clip
		}
		<-r.added
	}
}

func (r *ring) poll() *wire.Clip {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.shed(); len(r.queue) == 0 {
		return nil
	}
	clip := r.queue[0]
	r.queue = slices.Delete(r.queue, 0, 1)
	return clip
}

// shed spares the newest entry even if it is late, so that there is always one to carry the gap.
func (r *ring) shed() {
	markers := 0
	for _, clip := range r.queue {
		if clip.Status != nil {
			markers++
		}
	}
	now := time.Now()
	for i := 0; i < len(r.queue)-1; {
		if clip := r.queue[i]; clip.Status == nil && (now.After(clip.Deadline) || len(r.queue)-markers > ringClips) {
			r.drop(i)
		} else {
			i++
		}
	}
	if markers > ringMarkers {
		// The first change stays. Two go after it, with the clips among them, so that the rest still alternate.
		i := slices.IndexFunc(r.queue, func(clip *wire.Clip) bool { return clip.Status != nil }) + 1
		for dropped := 0; dropped < 2; r.drop(i) {
			if r.queue[i].Status != nil {
				dropped++
			}
		}
	}
}

// drop adds an entry's gap and frames to the gap of the next.
func (r *ring) drop(i int) {
	gap, next := r.queue[i].Shed.Extend(r.queue[i].Frames), r.queue[i+1]
	if gap != nil && next.Shed != nil {
		next.Shed = &wire.Gap{First: gap.First, Last: next.Shed.Last, Frames: gap.Frames + next.Shed.Frames}
	} else if gap != nil {
		next.Shed = gap
	}
	r.queue = slices.Delete(r.queue, i, i+1)
}
