package pipeline

import (
	"context"
	"sync/atomic"
	"time"

	"roadstream/internal/clip/wire"
	"roadstream/internal/pipeline/bus"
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

// viewerSink is the mode of a Viewer. That keeps nothing, so it has no stored cursor, and cannot lack anything.
type viewerSink struct {
	*copier
	viewer Viewer
	runs   *selection // nil shows all
}

func (s *viewerSink) write(ctx context.Context, last <-chan struct{}) error {
	var stopped atomic.Bool // after which the broker goes, as it should
	defer stopped.Store(true)
	s.viewer.Attach(func() bool { return s.bus.Connected() || stopped.Load() })
	if s.runs != nil && len(s.sources) == 0 { // an import with nothing new
		s.caughtUp = true
		return nil
	}
	stopWatching, err := bus.WatchPreviews(s.bus, func(preview wire.Preview) {
		if s.shows(preview.Source, preview.Run) {
			s.viewer.Preview(preview)
		}
	})
	if err != nil {
		return err
	}
	defer stopWatching()
	stopReplying, err := s.bus.Reply(viewersTopic, "here")
	if err != nil {
		return err
	}
	defer stopReplying()
	s.cursor.Next = s.first
	return s.copyAll(ctx, last)
}

// shows leaves out the other runs of a shared broker.
func (s *viewerSink) shows(source, run string) bool { return s.runs == nil || s.runs.has(source, run) }

func (s *viewerSink) arrived(next delivery) {
	if next.message != nil {
		s.viewer.Stored(next.message.Stored)
	}
}

func (s *viewerSink) admit(next step) (bool, error) { return s.shows(next.source, next.run), nil }

func (*viewerSink) check(context.Context) error { return nil }
