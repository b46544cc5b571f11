package crash

import (
	"strings"
	"testing"
	"time"

	"roadstream/event"
	"roadstream/test/rig"
)

// playLive returns once a file that plays as a camera has started a tube.
func playLive(t *testing.T, frames int, flags ...string) (s *site, out string) {
	t.Helper()
	s = newSite(t, 1)
	video := rig.Video(t, "v.mp4", frames)
	s.serve(rig.Model(t))
	s.stages["detect"].Says("is ready")
	s.start("ingest", append([]string{video, "--live", "--size", rig.Tiny}, flags...)...)
	out = s.folder + "/e.jsonl"
	rig.Await(t, "a tube", func() bool { return len(rig.OfType(rig.Events(t, out), event.Start)) > 0 })
	return s, out
}

func endedBecause(t *testing.T, out, why string) {
	t.Helper()
	events := rig.AwaitEnd(t, out, 1)
	events = rig.Where(events, func(e *event.Event) bool { return e.Run == events[0].Run })
	rig.Sound(t, events)
	if last := events[len(events)-1]; last.State != event.Failed || !strings.Contains(last.Detail, why) {
		t.Errorf("the run ended as %s: %s", last.State, last.Detail)
	}
}

// The tube that closes the run never saw it alive.
func TestTubesEndWhenALiveIngestDies(t *testing.T) {
	t.Parallel()
	s, out := playLive(t, 720, "--max-lag", "1m")
	s.stages["ingest"].kill()
	s.stages["tube"].kill()
	s.stages["tube"].start()
	endedBecause(t, out, "ingest stopped without ending the run")
}

func TestTubesEndWhenALiveIngestStartsAgain(t *testing.T) {
	t.Parallel()
	s, out := playLive(t, 720, "--max-lag", "1m")
	s.stages["ingest"].kill()
	s.stages["ingest"].start()
	endedBecause(t, out, "run") // the new ingest closes it, or tube does if that is slow to start
	rig.Await(t, "a new run", func() bool {
		events := rig.Events(t, out)
		return events[len(events)-1].Run != events[0].Run
	})
}

func TestAnOutageOfALiveRunIsAGap(t *testing.T) {
	t.Parallel()
	const frames = 12 * 12
	s, out := playLive(t, frames, "--max-lag", "2s")
	broker := s.leader(eventsStream)
	broker.kill()
	time.Sleep(5 * time.Second)
	broker.start()
	s.stages["ingest"].Exits(0)

	events := rig.AwaitEnd(t, out, 1)
	rig.Sound(t, events)
	reported, lost := len(rig.OfType(events, event.Frame)), 0
	for _, e := range events {
		lost += e.Lost
	}
	if last := events[len(events)-1]; lost == 0 || reported+lost != frames || last.State != event.Finished {
		t.Errorf("of %d frames, %d were reported and %d lost, and the run ended as %s", frames, reported, lost, last.State)
	}
}
