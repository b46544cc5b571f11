package pipeline_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"roadstream/correct"
	"roadstream/event"
	"roadstream/internal/clip/wire"
	"roadstream/internal/perception/nn/inference"
	"roadstream/internal/pipeline"
	"roadstream/internal/pipeline/broker"
	"roadstream/internal/pipeline/bus"
	"roadstream/rules"
	"roadstream/sink"
	"roadstream/test/rig"
)

// source has clips of two frames each.
type source struct {
	name  string
	clips int
	asked atomic.Int64 // the highest clip handed over
}

func (s *source) Name() string        { return s.name }
func (s *source) Live() bool          { return false }
func (s *source) Detected() bool      { return false }
func (s *source) Fingerprint() string { return "content" }

func (s *source) Clips(ctx context.Context, from int) iter.Seq[*wire.Clip] {
	return func(yield func(*wire.Clip) bool) {
		for number := from; ctx.Err() == nil; number++ {
			clip := &wire.Clip{Images: [][]byte{{1}}}
			for frame := 2*number - 1; frame <= 2*number; frame++ {
				clip.Frames = append(clip.Frames, wire.Frame{At: wire.Moment{Number: frame, Offset: float64(frame) / 12}})
			}
			if number == 0 {
				clip = wire.Marker(event.Online, "")
			} else if number > s.clips {
				clip = wire.Marker(event.Finished, "")
			}
			if s.asked.Store(int64(number)); !yield(clip) || clip.EndsRun() {
				return
			}
		}
	}
}

// detector sees one pedestrian in every frame, once before has had its say.
type detector struct {
	digest string
	before func(*wire.Clip) error
}

func (d detector) Identity() string { return d.digest }
func (d detector) Stamp(clip *wire.Clip) {
	clip.Detector = wire.Detector{Name: "test", Digest: d.digest}
}

func (d detector) Process(clip *wire.Clip) error {
	if d.before != nil {
		if err := d.before(clip); err != nil {
			return err
		}
	}
	for i := range clip.Frames {
		scores := make([]float32, rules.NumLabels)
		scores[0] = 0.99
		clip.Frames[i].Seen.Boxes = []wire.Box{{Corners: [4]float32{0.1, 0.1, 0.2, 0.4}, Agentness: 0.9, Scores: scores}}
	}
	return nil
}

// site is a real broker with correct, tube and a sink running.
type site struct {
	t   *testing.T
	bus *bus.Bus
	out string
}

func newSite(t *testing.T) *site {
	t.Parallel()
	server, err := broker.Start(broker.Options{State: t.TempDir()})
	rig.Must(t, err)
	t.Cleanup(server.Stop)
	s := &site{t: t, out: filepath.Join(t.TempDir(), "e.jsonl")}
	s.bus, err = bus.Connect(t.Context(), bus.Options{InProcess: server})
	rig.Must(t, err)
	t.Cleanup(s.bus.Close)

	corrector, err := pipeline.NewCorrector(context.Background(), correct.Options{Rules: rules.Default()})
	rig.Must(t, err)
	output, err := sink.Open(s.out, sink.Options{})
	rig.Must(t, err)
	s.start(func(ctx context.Context) error { return pipeline.Correct(ctx, s.bus, corrector) })
	s.start(func(ctx context.Context) error { return pipeline.Tube(ctx, s.bus, nil, "", pipeline.Linking{}) })
	s.start(func(ctx context.Context) error {
		return errors.Join(pipeline.Sinks(ctx, s.bus, []sink.Target{{Name: "e", Events: output.(sink.EventWriter)}}), output.Close())
	})
	return s
}

// start runs work until stop is called or the test ends.
func (s *site) start(work func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		if err := work(ctx); err != nil && !errors.Is(err, pipeline.ErrPaused) {
			s.t.Error(err)
		}
	})
	stop = func() { cancel(); running.Wait() }
	s.t.Cleanup(stop)
	return stop
}

func (s *site) detect(d detector) (stop func()) {
	return s.start(func(ctx context.Context) error { return pipeline.Detect(ctx, s.bus, d) })
}

func (s *site) ingest(ctx context.Context, source pipeline.Source) error {
	return pipeline.Ingest{Sources: []pipeline.Source{source}, Window: 4}.Run(ctx, s.bus)
}

func (s *site) events(runs int) []*event.Event {
	events := rig.AwaitEnd(s.t, s.out, runs)
	rig.Sound(s.t, events)
	return events
}

// pauseAt feeds a source until tube has passed the clips before one, and leaves its run unfinished.
func (s *site) pauseAt(source *source, clip int) {
	held := make(chan struct{})
	stopDetect := s.detect(detector{digest: "first", before: func(c *wire.Clip) error {
		if c.Number == clip {
			<-held
		}
		return nil
	}})
	stopIngest := s.start(func(ctx context.Context) error { return s.ingest(ctx, source) })
	rig.Await(s.t, "a full window", func() bool { return source.asked.Load() == int64(clip+3) })
	stopIngest()
	close(held)
	stopDetect()
}

func TestOrderIsRestoredAndTheWindowHolds(t *testing.T) {
	s := newSite(t)
	video := &source{name: "v", clips: 40}
	var overtaken atomic.Int64
	slowOnFive := func(clip *wire.Clip) error {
		if clip.Number == 5 {
			rig.Await(t, "later clips", func() bool { return video.asked.Load() >= 8 })
			time.Sleep(100 * time.Millisecond)
			overtaken.Store(video.asked.Load())
		}
		return nil
	}
	s.detect(detector{before: slowOnFive})
	s.detect(detector{before: slowOnFive})
	rig.Must(t, s.ingest(t.Context(), video))
	if frames := len(rig.OfType(s.events(1), event.Frame)); frames != 80 || overtaken.Load() != 8 {
		t.Errorf("got %d frames, and ingest reached clip %d while clip 5 was out", frames, overtaken.Load())
	}
}

type wideDetector struct{ detector }

func (wideDetector) InFlight() int { return 16 }

func TestOneReplayKeepsSixteenWorkersBusy(t *testing.T) {
	t.Parallel()
	var arrived atomic.Int64
	corrector, err := pipeline.NewCorrector(t.Context(), correct.Options{Rules: rules.Default()})
	rig.Must(t, err)
	p := pipeline.Pipeline{Corrector: corrector, Replace: true}
	p.Sources = []pipeline.Source{&source{name: "v", clips: 40}}
	p.Detector = wideDetector{detector{before: func(clip *wire.Clip) error {
		arrived.Add(1)
		rig.Await(t, "a clip for each worker", func() bool { return arrived.Load() >= 16 })
		if clip.Number == 1 {
			rig.Await(t, "the others to go on without a slow one", func() bool { return arrived.Load() == 40 })
		}
		return nil
	}}}
	rig.Must(t, p.RunEmbedded(t.Context(), pipeline.Embedded{State: t.TempDir()}))
}

func TestAClipThatAlwaysFailsBecomesAGap(t *testing.T) {
	s := newSite(t)
	var flaked atomic.Bool
	s.detect(detector{before: func(clip *wire.Clip) error {
		if clip.Number == 2 || clip.Number == 4 && !flaked.Swap(true) {
			return errors.New("bad image")
		}
		return nil
	}})
	if err := s.ingest(t.Context(), &source{name: "v", clips: 5}); err == nil || !pipeline.Ended(err) {
		t.Errorf("got %v, want a run that ended incomplete", err)
	}
	gaps := rig.Where(s.events(1), func(e *event.Event) bool { return e.State == event.Gap })
	if len(gaps) != 1 || gaps[0].FirstFrame != 3 || gaps[0].Frame != 4 || gaps[0].Lost != 2 ||
		gaps[0].Cause != event.WorkerFailed || gaps[0].Detail != "detect failed: bad image" {
		t.Errorf("gaps: %+v", gaps)
	}
}

func TestAWorkerThatLosesItsGPUHandsItsClipBack(t *testing.T) {
	s := newSite(t)
	s.start(func(ctx context.Context) error { return s.ingest(ctx, &source{name: "v", clips: 5}) })
	broken := detector{before: func(*wire.Clip) error { return fmt.Errorf("running: %w", inference.ErrDeviceLost) }}
	if err := pipeline.Detect(t.Context(), s.bus, broken); !errors.Is(err, inference.ErrDeviceLost) {
		t.Fatalf("the worker ended with %v", err)
	}
	s.detect(detector{})
	if frames := rig.OfType(s.events(1), event.Frame); len(frames) != 10 {
		t.Errorf("got %d frames of 10", len(frames))
	}
}

func TestNumbersThatANetworkGetsWrongBecomeAGap(t *testing.T) {
	s := newSite(t)
	s.detect(detector{before: func(clip *wire.Clip) error {
		clip.Frames[0].Seen.Ego = slices.Repeat([]float32{float32(math.NaN())}, 7)
		return nil
	}})
	if err := s.ingest(t.Context(), &source{name: "v", clips: 1}); err == nil || s.events(1)[1].Lost != 2 {
		t.Errorf("got %v", err)
	}
}

func TestANameInUseIsRefused(t *testing.T) {
	s := newSite(t)
	first := &source{name: "v", clips: 9}
	s.start(func(ctx context.Context) error { return s.ingest(ctx, first) })
	rig.Await(t, "the first ingest", func() bool { return first.asked.Load() > 0 })
	if err := s.ingest(t.Context(), &source{name: "v"}); err == nil || !strings.Contains(err.Error(), "in use by process") {
		t.Errorf("got %v", err)
	}
}

func TestAnotherModelNeverJoinsARun(t *testing.T) {
	s := newSite(t)
	s.pauseAt(&source{name: "v", clips: 20}, 3)
	s.detect(detector{digest: "second"})
	err := s.ingest(t.Context(), &source{name: "v", clips: 20})
	if events := s.events(1); err == nil || events[len(events)-1].Cause != event.SettingsChanged {
		t.Errorf("got %v, after %+v", err, events[len(events)-1])
	}
}

type otherContent struct{ *source }

func (otherContent) Fingerprint() string { return "other" }

func TestOtherContentClosesTheOldRun(t *testing.T) {
	s := newSite(t)
	s.pauseAt(&source{name: "v", clips: 20}, 3)
	s.detect(detector{digest: "first"})
	rig.Must(t, s.ingest(t.Context(), otherContent{&source{name: "v", clips: 2}}))
	var states []event.State
	for _, e := range rig.OfType(s.events(2), event.Status) {
		states = append(states, e.State)
	}
	if want := []event.State{event.Online, event.Failed, event.Online, event.Finished}; !slices.Equal(states, want) {
		t.Errorf("states %v, want %v", states, want)
	}
}
