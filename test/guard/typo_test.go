package guard

import (
	"strings"
	"testing"

	"roadstream/test/rig"
)

func TestTyposShowNoSecret(t *testing.T) {
	t.Parallel()
	video, dump := rig.Video(t, "a.mp4", 8), rig.Dump(t, 2, 1, "a")
	for _, url := range []string{
		"rtsp://u:" + secret + "@127.0.0.1:1/front",
		"nats://" + secret + "@127.0.0.1:1",
		"nats:/u:" + secret + "@127.0.0.1:1",
		`rtsp://u:sesame "a/b=sesame@127.0.0.1:1`,
		"http://127.0.0.1:1/sesame/video?token=sesame",
	} {
		for _, arguments := range [][]string{
			{url},
			{"sink", url},
			{"run", "front:" + url},
			{"run", "--out", url, "--detections", dump, "--webhook-give-up", "1ms"},
			{"run", "--stride=" + url, video},
			{"events", url, "--log-format", "json"},
			{"run", "--rules", url, video},
		} {
			p := rig.Start(t, arguments...)
			if p.Wait() == 0 || !strings.Contains(p.Stderr.String(), url[:6]) {
				t.Errorf("%q exited with %d, and said %q", arguments, p.Wait(), p.Stderr.String())
			}
			discreet(t, p)
		}
	}
	fails(t, "write it as SCHEME://USER:PASSWORD@HOST:PORT/PATH", "run", "rtsp://u:open/sesame@127.0.0.1:1")
}

func TestLogsShowNoSecret(t *testing.T) {
	t.Parallel()
	video, model := rig.Video(t, "a.mp4", 8), rig.Model(t)
	for _, format := range []string{"text", "json"} {
		p := rig.Start(t, "run", "front:rtsp://u:"+secret+"@127.0.0.1:1", video, "--model", model, "--size", rig.Small, "--log-format", format)
		p.Exits(1)
		p.Says("skipping a source.*rtsp://127.0.0.1:1")
		discreet(t, p)
	}
}
