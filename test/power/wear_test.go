package power_test

import (
	"syscall"
	"testing"
	"time"

	"roadstream/test/checkout"
	"roadstream/test/rig"
)

// BenchmarkWear counts what a minute of a busy street writes to the block device. Its peer is the events' own size.
func BenchmarkWear(b *testing.B) {
	for _, name := range []string{"e.jsonl", "e.sqlite"} {
		b.Run(name, func(b *testing.B) {
			card := newDisk(b, "512M")
			run := rig.Start(b, "run", "--live", checkout.Path("out/vtest.avi"), "--camera", "fixed", "--max-lag", "1m",
				"--out", card.path(name), "--out", "-")
			rig.Await(b, "the first frames", func() bool { return len(run.Stdout.String()) > 10_000 })
			written, printed := card.written(), len(run.Stdout.String())
			time.Sleep(time.Minute)
			written = card.written() - written
			lines := run.Stdout.String()
			run.Signal(syscall.SIGINT)
			events := float64(len(lines) - printed)
			b.ReportMetric(written/1e6, "MB/min")
			b.ReportMetric(events/1e6, "events-MB/min")
			b.ReportMetric(written/events, "x-events")
		})
	}
}
