package load_test

import (
	"errors"
	"net/http"
	"sync/atomic"
	"syscall"
	"testing"

	"roadstream/internal/clip/wire"
	"roadstream/internal/support/monitor"
	"roadstream/test/rig"
)

func TestOnlyAStoppedCameraStaysOffline(t *testing.T) {
	s, short := newSite(t), rig.Video(t, "v.mp4", 9)
	s.standIn(t, sleeper{})
	ingest := []string{"ingest", "--nats", s.url, "--size", rig.Tiny}
	rig.Run(t, append(ingest, "file="+short)...)
	rig.Run(t, append(ingest, "--live", "played="+short)...)
	camera := rig.Start(t, append(ingest, "--live", "camera="+footage(t, "64x48", 12, 300))...)
	rig.Await(t, "the camera", func() bool { return s.tube.sum("roadstream_source_online", "camera") == 1 })
	camera.Signal(syscall.SIGTERM)
	camera.Wait()
	series := s.tube.series("roadstream_source_online")
	if len(series) != 1 || series[0].GetLabel()[0].GetValue() != "camera" || series[0].GetGauge().GetValue() != 0 {
		t.Errorf("got %v", series)
	}
}

type breakable struct {
	sleeper
	broken *atomic.Bool
}

func (b breakable) Process(clip *wire.Clip) error {
	if b.broken.Load() {
		return errors.New("out of memory")
	}
	return b.sleeper.Process(clip)
}

func TestAWorkerIsUnreadyWhileEveryClipFails(t *testing.T) {
	listener, err := monitor.Listen(":0")
	rig.Must(t, err)
	rig.Must(t, listener.Close())
	stop, err := monitor.Serve(listener.Addr().String())
	rig.Must(t, err)
	defer stop()
	monitor.ReadyWhen(func() bool { return true })
	worker := monitored{t: t, url: "http://" + listener.Addr().String()}

	s, detector := newSite(t), breakable{broken: new(atomic.Bool)}
	s.standIn(t, detector)
	for _, step := range []struct{ frames, exit, ready int }{
		{8, 1, http.StatusOK}, {40, 1, http.StatusServiceUnavailable}, {8, 0, http.StatusOK},
	} {
		detector.broken.Store(step.exit != 0)
		rig.Start(t, "ingest", "--nats", s.url, "--size", rig.Tiny, rig.Video(t, "v.mp4", step.frames)).Exits(step.exit)
		if got := worker.status("/readyz"); got != step.ready {
			t.Errorf("after %+v, readiness is %d", step, got)
		}
	}
}
