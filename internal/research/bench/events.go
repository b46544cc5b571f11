package bench

import (
	"context"
	"iter"
	"math/rand/v2"
	"time"

	"roadstream/event"
	"roadstream/ingest"
	"roadstream/internal/clip/wire"
	"roadstream/rules"
)

const (
	boxesPerFrame = 20
	lifetime      = 90 // frames, after which an agent jumps back and is someone else
)

// Events times correct, tube and sink together, on a crowded street.
func Events(ctx context.Context, stride int, limit time.Duration) (Speed, error) {
	return timePipeline(ctx, newCrowd(stride), nil, limit)
}

// crowd is an endless source of agents that drift, stop, come and go. Its scenes are made
// beforehand, so that making them is not timed.
type crowd struct {
	stride int
	scenes [lifetime]wire.Detections
}

func newCrowd(stride int) *crowd {
	c := &crowd{stride: stride}
	random := rand.New(rand.NewPCG(1, 2))
	for frame := range c.scenes {
		for agent := range boxesPerFrame {
			c.scenes[frame].Boxes = append(c.scenes[frame].Boxes, drifter(random, agent, (frame+7*agent)%lifetime))
		}
	}
	return c
}

// drifter has three sure labels. Noise lifts others over the threshold, which breaks requirements.
func drifter(random *rand.Rand, agent, age int) wire.Box {
	x, y := float32(agent%5*120+age), float32(agent/5*100)
	box := wire.Box{
		Corners:   [4]float32{x / width, y / height, (x + 40) / width, (y + 80) / height},
		Agentness: 0.9,
		Scores:    make([]float32, rules.NumLabels),
	}
	for label := range box.Scores {
		box.Scores[label] = 0.52 * random.Float32()
	}
	for _, name := range []string{[]string{"Ped", "Car"}[agent%2], []string{"MovAway", "Stop"}[2*age/lifetime], "Jun"} {
		label, _ := rules.Index(name)
		box.Scores[label] = 0.9
	}
	return box
}

func (*crowd) Name() string        { return "crowd" }
func (*crowd) Live() bool          { return false }
func (*crowd) Detected() bool      { return true }
func (*crowd) Fingerprint() string { return "crowd" }

// Clips always starts from the first, as a measurement is never resumed.
func (c *crowd) Clips(ctx context.Context, _ int) iter.Seq[*wire.Clip] {
	return func(yield func(*wire.Clip) bool) {
		clip := wire.Marker(event.Online, "")
		for frame := 0; ctx.Err() == nil && yield(clip); {
			clip = &wire.Clip{}
			for range c.stride {
				at := wire.Moment{Number: frame + 1, Offset: float64(frame) / ingest.DefaultFPS}
				clip.Frames = append(clip.Frames, wire.Frame{At: at, Seen: c.scenes[frame%lifetime]})
				frame++
			}
		}
	}
}
