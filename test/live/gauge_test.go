package live_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"roadstream/event"
	"roadstream/test/rig"
)

func TestANewTubeKnowsThatACameraIsOffline(t *testing.T) {
	t.Parallel()
	_, url := rig.Broker(t)
	out := t.TempDir() + "/e.jsonl"
	rig.Start(t, "detect", "--nats", url, "--model", rig.Model(t))
	rig.Start(t, "correct", "--nats", url)
	rig.Start(t, "sink", "--nats", url, "--out", out)
	rig.Start(t, "ingest", "--nats", url, "cam=rtsp://127.0.0.1:1/none")
	tubeSaysOffline := func() *rig.Process {
		tube := rig.Start(t, "tube", "--nats", url, "--metrics", ":0")
		metrics := tube.Says(`serving metrics url=(\S+)`)
		rig.Await(t, "the gauge", func() bool {
			response, err := http.Get(metrics)
			rig.Must(t, err)
			defer response.Body.Close()
			text, err := io.ReadAll(response.Body)
			rig.Must(t, err)
			return strings.Contains(string(text), `roadstream_source_online{source="cam"} 0`)
		})
		return tube
	}
	first := tubeSaysOffline()
	rig.Await(t, "the status", func() bool { return len(rig.OfType(rig.Events(t, out), event.Status)) > 0 })
	first.Kill()
	tubeSaysOffline()
}
