package guard

import (
	"testing"
	"time"

	"roadstream/test/rig"
)

func TestRetention(t *testing.T) {
	const limit = 8 << 20
	broker, url := rig.Broker(t, "--keep-bytes", "8MiB")
	broker.Says("the streams are set up")
	js := connect(t, url)
	replay(t, rig.Dump(t, 20, 2, "v"), "--nats", url, "--out", t.TempDir()+"/raw.txt")
	for _, subject := range []string{"road.events.filler.frame", "road.raw.filler"} {
		for range 12 {
			_, err := js.Publish(t.Context(), subject, make([]byte, 1<<20))
			rig.Must(t, err)
		}
	}
	logs := []string{"ROAD_EVENTS", "ROAD_RAW"}
	for _, name := range logs {
		if state := streamInfo(t, js, name).State; state.Bytes > limit || state.Bytes < limit/2 {
			t.Errorf("%s holds %d bytes", name, state.Bytes)
		}
	}

	rig.Start(t, "tube", "--nats", url, "--keep-for", "1s").Says("tube is ready")
	for _, name := range logs {
		rig.Await(t, name+" to expire", func() bool { return streamInfo(t, js, name).State.Msgs == 0 })
		if config := streamInfo(t, js, name).Config; config.MaxBytes != limit || config.MaxAge != time.Second {
			t.Errorf("%s keeps %d bytes for %v", name, config.MaxBytes, config.MaxAge)
		}
	}
	if streamInfo(t, js, "KV_road_setups").State.Msgs == 0 {
		t.Error("a table expired with the logs")
	}
}

func TestShortRetentionOnANewBroker(t *testing.T) {
	replay(t, rig.Dump(t, 20, 2, "v"), "--keep-for", "100s", "--keep-bytes", "50MB", "--out", t.TempDir()+"/raw.txt")
}

func TestStorageThatCannotBeHad(t *testing.T) {
	_, url := rig.Broker(t, "--config", rig.File(t, "nats.conf", "jetstream {max_file_store: 100MB}"))
	fails(t, "needs a cluster", "tube", "--nats", url, "--replicas", "3")
	fails(t, "lower --keep-bytes", "tube", "--nats", url)
	rig.Start(t, "tube", "--nats", url, "--keep-bytes", "50MB").Says("tube is ready")
	fails(t, "needs a cluster", "tube", "--nats", url, "--replicas", "3")
	for _, flag := range []string{"--keep-bytes=1kB", "--keep-bytes=much", "--keep-for=0", "--replicas=6"} {
		rig.Start(t, "tube", "--nats", url, flag).Exits(2)
	}
}
