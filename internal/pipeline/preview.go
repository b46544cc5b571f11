package pipeline

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"roadstream/internal/clip/wire"
	"roadstream/internal/pipeline/bus"
	"roadstream/internal/support/wait"
)

const (
	viewersTopic = "viewers"
	askEvery     = time.Second
)

// previews publishes a source's frames, but only while there is a viewer.
type previews struct {
	bus    *bus.Bus
	wanted atomic.Bool
}

func startPreviews(ctx context.Context, b *bus.Bus) (p *previews, stop func()) {
	p = &previews{bus: b}
	ctx, cancel := context.WithCancel(ctx)
	var asking sync.WaitGroup
	asking.Go(func() {
		for pause := 10 * time.Millisecond; ctx.Err() == nil; pause = min(2*pause, askEvery) { // a viewer may be starting too
			answer, _ := b.Request(ctx, viewersTopic)
			p.wanted.Store(answer != "")
			_ = wait.For(ctx, pause)
		}
	})
	return p, func() { cancel(); asking.Wait() }
}

func (p *previews) offer(clip *wire.Clip) {
	if !p.wanted.Load() {
		return
	}
	for i, image := range clip.Images[min(len(clip.Images), clip.Behind):min(len(clip.Images), clip.Behind+len(clip.Frames))] {
		p.bus.Preview(clip.Source, wire.Preview{Source: clip.Source, Run: clip.Run, Frame: clip.Frames[i].At.Number, Image: image})
	}
}
