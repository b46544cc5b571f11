package load_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"roadstream/event"
	"roadstream/test/rig"
)

func TestEveryFrameOfAnOverloadedRigIsAccountedFor(t *testing.T) {
	const sources, rate, seconds = 3, 120, 4
	s := newSite(t)
	s.startDetect(t)
	rig.Run(t, append([]string{"ingest", "--nats", s.url, "--fps", "0", "--size", "256x192", "--max-lag", "1s"},
		cameras(sources, footage(t, "160x120", rate, seconds))...)...)

	events := rig.AwaitEnd(t, s.out, sources)
	rig.Sound(t, events)
	var all tally
	for source, count := range tallies(events) {
		if count.reported+count.lost != rate*seconds || count.lost == 0 {
			t.Errorf("of the %d frames of %s: %+v", rate*seconds, source, count)
		}
		all.reported, all.lost = all.reported+count.reported, all.lost+count.lost
	}
	corrected := 0
	for _, e := range rig.OfType(events, event.Frame) {
		for _, object := range e.Objects {
			corrected += min(len(object.Flipped), 1)
		}
	}
	if corrected == 0 {
		t.Error("no box was corrected")
	}
	for name, pair := range map[string][2]int{
		"frames":      {s.tube.sum("roadstream_events_total", "frame"), all.reported},
		"lags":        {s.tube.sum("roadstream_lag_seconds", ""), all.reported},
		"lost frames": {s.tube.sum("roadstream_lost_frames_total", ""), all.lost},
		"corrections": {s.tube.sum("roadstream_corrections_total", ""), corrected},
		"online":      {s.tube.sum("roadstream_source_online", ""), 0},
		"inferences":  {s.detect.sum("roadstream_work_seconds", ""), s.correct.sum("roadstream_clips_total", "answered")},
	} {
		if pair[0] != pair[1] {
			t.Errorf("the metrics count %d %s, not %d", pair[0], name, pair[1])
		}
	}
}

func TestReadinessFollowsTheBroker(t *testing.T) {
	broker, url := rig.Broker(t)
	broker.Kill()
	tube := start(t, "tube", "--nats", url)
	tube.Says("waiting for the broker")
	if alive, ready := tube.status("/healthz"), tube.status("/readyz"); alive != http.StatusOK || ready != http.StatusServiceUnavailable {
		t.Errorf("without a broker, health is %d and readiness %d", alive, ready)
	}
	broker, _ = rig.Broker(t, "--listen", strings.TrimPrefix(url, "nats://"))
	rig.Await(t, "readiness", func() bool { return tube.status("/readyz") == http.StatusOK })
	broker.Kill()
	rig.Await(t, "its end", func() bool { return tube.status("/readyz") == http.StatusServiceUnavailable })
}

func TestJSONLogsAreAllJSON(t *testing.T) {
	p := rig.Start(t, "run", "missing.mp4", rig.Video(t, "v.mp4", 9), "--model", rig.Model(t), "--size", rig.Tiny, "--log-format", "json")
	p.Exits(1)
	var last struct{ Level, Msg string }
	for line := range strings.Lines(p.Stderr.String()) {
		rig.Must(t, json.Unmarshal([]byte(line), &last))
	}
	if last.Level != "ERROR" || !strings.Contains(last.Msg, "missing.mp4") {
		t.Errorf("the last line is %+v", last)
	}
}
