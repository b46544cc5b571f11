package load_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"roadstream/correct"
	"roadstream/event"
	"roadstream/internal/clip/wire"
	"roadstream/internal/formats/road"
	"roadstream/rules"
	"roadstream/test/rig"
)

func TestTheFullestClipReachesEverySink(t *testing.T) {
	rig.Slow(t)
	scores := slices.Repeat([]float32{0.9}, rules.NumLabels)
	var dump []byte
	for frame := 1; frame <= wire.ClipLength; frame++ {
		for place := range wire.MaxBoxes {
			x, y := float32(place%40*16), float32(place/40*20)
			dump = road.AppendLine(dump, road.Line{Video: "v", Frame: frame, Box: [4]float32{x, y, x + 12, y + 16}, Agentness: 0.9, Scores: scores})
		}
	}
	var posted atomic.Int64
	webhook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a short one shows in the count
		posted.Add(int64(strings.Count(string(body), `"type":"frame"`)))
	}))
	defer webhook.Close()
	out := filepath.Join(t.TempDir(), "e")
	rig.Run(t, "run", "--detections", rig.File(t, "crowd.txt", string(dump)), "--threshold", "0.5", "--out", webhook.URL,
		"--out", out+".msgpack", "--out", out+".jsonl", "--out", out+".sqlite", "--out", out+".txt")

	corrector, err := correct.New(correct.Options{Rules: rules.Default(), Threshold: 0.5})
	rig.Must(t, err)
	broke, whole := corrector.Broken(scores), 0
	for _, e := range rig.OfType(rig.Events(t, out+".msgpack"), event.Frame) {
		for _, object := range e.Objects {
			if slices.Equal(object.Broke, broke) {
				whole++
			}
		}
	}
	const boxes = wire.ClipLength * wire.MaxBoxes
	frames := func(text string) int { return strings.Count(text, `"type":"frame"`) }
	got := fmt.Sprint(whole, strings.Count(rig.Content(out+".txt"), "\n"), posted.Load(), frames(rig.Content(out+".jsonl")),
		frames(rig.Run(t, "events", out+".sqlite", "--type", "frame").Stdout.String()))
	if want := fmt.Sprint(boxes, boxes, wire.ClipLength, wire.ClipLength, wire.ClipLength); got != want {
		t.Errorf("boxes in msgpack and the dump, and frames in the webhook, JSON and SQLite: %s, want %s", got, want)
	}
}
