package power_test

import (
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"roadstream/event"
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
			run := rig.Start(b, "run", "--live", street, "--camera", "fixed", "--max-lag", "1m", "--out", card.path(name))
			run.Says(`frame \d+`)
			written := card.written()
			time.Sleep(time.Minute)
			written = card.written() - written
			run.Signal(syscall.SIGINT)
			run.Exits(0)
			lines := rig.Run(b, "events", card.path(name)).Stdout.String()
			frames := rig.OfType(rig.Parse(b, lines), event.Frame)
			minutes := frames[len(frames)-1].Offset / 60
			if minutes < 0.95 {
				b.Fatal("the camera stopped, or fell behind, before the minute was over")
			}
			events := float64(len(lines)) / minutes
			b.ReportMetric(float64(len(frames))/minutes/60, "frames/s")
			b.ReportMetric(written/1e6, "MB/min")
			b.ReportMetric(events/1e6, "events-MB/min")
			b.ReportMetric(written/events, "x-events")
		})
	}
}
