package pipeline

import (
	"context"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"roadstream/internal/clip/wire"
	"roadstream/internal/pipeline/bus"
)

const (
	viewersTopic = "viewers"
	askEvery     = time.Second
)

// Viewer is an output that wants to see the frames too. They come ahead of their events, or not at all.
type Viewer interface {
	// Attach tells it how to know whether the broker is within reach.
	Attach(connected func() bool)
	// Preview must not block.
	Preview(wire.Preview)
	// Stored says when the broker stored the event that comes next, which tells history from news.
	Stored(time.Time)
}

// view shows a viewer the frames of the sources that its sink wants. A shared broker has others.
func (s *Sink) view(viewer Viewer) (stop func(), err error) {
	b, wanted := s.bus, maps.Clone(s.wanted)
	var stopped atomic.Bool // after which the broker goes, as it should
	viewer.Attach(func() bool { return b.Connected() || stopped.Load() })
	stopWatching, err := bus.WatchPreviews(b, func(preview wire.Preview) {
		if run, ours := wanted[preview.Source]; wanted == nil || ours && (run == "" || run == preview.Run) {
			viewer.Preview(preview)
		}
	})
	if err != nil {
		return nil, err
	}
	stopReplying, err := b.Reply(viewersTopic, "here")
	if err != nil {
		stopWatching()
		return nil, err
	}
	return func() { stopped.Store(true); stopReplying(); stopWatching() }, nil
}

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
			select {
			case <-ctx.Done():
			case <-time.After(pause):
			}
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
