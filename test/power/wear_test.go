package power_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"roadstream/test/checkout"
	"roadstream/test/rig"
)

// BenchmarkWear counts what a minute of a busy street writes to the block device. Its peer is the events' own size.
func BenchmarkWear(b *testing.B) {
	street := filepath.Join(b.TempDir(), "street.avi")
	rig.FFmpeg(b, "-stream_loop", "15", "-i", checkout.Path("out/vtest.avi"), "-c", "copy", street)
	for _, name := range []string{"e.jsonl", "e.sqlite"} {
		b.Run(name, func(b *testing.B) {
			card := newDisk(b, "512M")
			run := rig.Start(b, "run", "--live", street, "--camera", "fixed", "--max-lag", "1m",
				"--out", card.path(name), "--out", "-")
			rig.Await(b, "the first frames", func() bool { return len(run.Stdout.String()) > 10_000 })
			written, printed := card.written(), len(run.Stdout.String())
			time.Sleep(time.Minute)
			written = card.written() - written
			lines := run.Stdout.String()[printed:]
			if run.Exited() {
				b.Fatal("the camera stopped before the minute was over")
			}
			events := float64(len(lines))
			b.ReportMetric(float64(strings.Count(lines, `"type":"frame"`))/60, "frames/s")
			b.ReportMetric(written/1e6, "MB/min")
			b.ReportMetric(events/1e6, "events-MB/min")
			b.ReportMetric(written/events, "x-events")
		})
	}
}
