package review

import (
	"syscall"
	"testing"
	"time"

	"roadstream/internal/store/eventfile"
	"roadstream/test/rig"
)

// processorTime is in seconds. Unlike the clock, it changes little when the machine is busy.
func processorTime(b *testing.B) float64 {
	var usage syscall.Rusage
	rig.Must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
}

// BenchmarkOpenAnHour does all that the page waits for before it shows a drive. Its peer is to read every event, as the events command does.
func BenchmarkOpenAnHour(b *testing.B) {
	events := generate("hour", 3600*fps)
	for _, extension := range []string{".sqlite", ".jsonl", ".msgpack"} {
		b.Run(extension[1:], func(b *testing.B) {
			path := save(b, extension, events)
			before := processorTime(b)
			for _, err := range eventfile.Read(path) {
				rig.Must(b, err)
			}
			read := processorTime(b)
			for b.Loop() {
				l := must(Open(b.Context(), path))
				page := must(l.Search(b.Context(), Query{Drive: "hour", Limit: 100}))
				inJSON([]any{l.Drives(), must(l.Incidents("")), must(l.Timeline(b.Context(), "hour")), must(l.Route("hour")), page, must(l.Frames("hour", 1800, 1810))})
				rig.Must(b, l.Close())
			}
			opening := (processorTime(b) - read) / float64(b.N)
			b.ReportMetric(opening, "cpu-s/op")
			b.ReportMetric((read-before)/opening, "x-reading")
			b.ReportMetric(float64(len(rig.Content(path)))/1e6, "MB")
			b.ReportMetric(float64(len(events)), "events")
		})
	}
}
