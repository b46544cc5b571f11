package load_test

import (
	"context"
	"maps"
	"slices"
	"sync"
	"testing"
	"time"

	"roadstream/internal/pipeline"
	"roadstream/internal/pipeline/bus"
	"roadstream/test/rig"
)

// standIn runs a detect worker in the test's own process, until the test ends.
func (s *site) standIn(t testing.TB, detector pipeline.Worker) {
	connection, err := bus.Connect(t.Context(), bus.Options{URL: s.url})
	rig.Must(t, err)
	ctx, stop := context.WithCancel(t.Context())
	var detecting sync.WaitGroup
	detecting.Go(func() { _ = pipeline.Detect(ctx, connection, detector) })
	t.Cleanup(func() {
		stop()
		detecting.Wait()
		connection.Close()
	})
}

// framesBySource counts the frames that tube has reported so far.
func (s *site) framesBySource() map[string]int {
	frames := map[string]int{}
	for _, series := range s.tube.series("roadstream_events_total") {
		if labels := series.GetLabel(); labels[1].GetValue() == "frame" { // sorted by name: source, type
			frames[labels[0].GetValue()] = int(series.GetCounter().GetValue())
		}
	}
	return frames
}

func TestCamerasAndAFileShareWorkersSlowerThanMaxLag(t *testing.T) {
	rig.Slow(t)
	const sources, framesPerClip, clips = 4, 6, 24
	s, video := newSite(t), footage(t, "64x48", 24, 300)
	s.standIn(t, sleeper{700 * time.Millisecond})
	s.standIn(t, sleeper{700 * time.Millisecond})
	ingest := []string{"ingest", "--nats", s.url, "--fps", "0", "--size", rig.Tiny}
	rig.Start(t, slices.Concat(ingest, []string{"--max-lag", "650ms"}, cameras(sources-1, video))...)
	rig.Start(t, append(ingest, "file="+video)...)

	rig.Await(t, "a turn for every source", func() bool { return len(s.framesBySource()) == sources })
	before, shares := s.framesBySource(), map[string]int{}
	rig.Await(t, "more turns", func() bool {
		time.Sleep(200 * time.Millisecond)
		total := 0
		for source, frames := range s.framesBySource() {
			shares[source] = (frames - before[source]) / framesPerClip
			total += shares[source]
		}
		return total >= clips
	})
	if t.Log(shares); slices.Min(slices.Collect(maps.Values(shares))) < clips/sources/2 {
		t.Error("a source had less than half of its share")
	}
}
