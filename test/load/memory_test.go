package load_test

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"roadstream/test/rig"
)

// BenchmarkMemory compares the peak memory on ten minutes of 1280×960 video with that on one.
func BenchmarkMemory(b *testing.B) {
	b.Run("stages", func(b *testing.B) { compareLengths(b, separateStages) })
	b.Run("run", func(b *testing.B) { compareLengths(b, oneProcess) })
}

// A deployment starts processes on a video. Its feeder exits when the video is done.
type deployment func(b *testing.B, video string) (feeder *rig.Process, all map[string]*rig.Process)

// separateStages has frames of full size, and 20 boxes in each from a detector that is not counted.
func separateStages(b *testing.B, video string) (*rig.Process, map[string]*rig.Process) {
	s := newSite(b)
	s.standIn(b, sleeper{})
	ingest := rig.Start(b, "ingest", "--nats", s.url, video)
	return ingest, map[string]*rig.Process{
		"ingest": ingest, "broker": s.broker.Process, "correct": s.correct.Process, "tube": s.tube.Process, "sink": s.sink.Process,
	}
}

// oneProcess has a real network, so it needs small frames to be quick.
func oneProcess(b *testing.B, video string) (*rig.Process, map[string]*rig.Process) {
	run := rig.Start(b, "run", video, "--out", filepath.Join(b.TempDir(), "events.jsonl"),
		"--model", rig.Model(b), "--threads", "1", "--size", rig.Small, "--threshold", rig.Threshold)
	return run, map[string]*rig.Process{"run": run}
}

func compareLengths(b *testing.B, start deployment) {
	peak := func(minutes int) (total float64) {
		feeder, all := start(b, footage(b, "1280x960", 12, 60*minutes))
		peaks := map[string]float64{}
		for end := time.Now().Add(time.Duration(minutes) * rig.Patience); !feeder.Exited() && time.Now().Before(end); {
			for name, process := range all {
				peaks[name] = max(peaks[name], memory(b, process.PID()))
			}
			time.Sleep(250 * time.Millisecond)
		}
		feeder.Exits(0)
		for _, name := range slices.Sorted(maps.Keys(peaks)) {
			total += peaks[name]
			b.Logf("%d min, %s: %.0f MB", minutes, name, peaks[name])
		}
		b.ReportMetric(total, fmt.Sprintf("MB-%dmin", minutes))
		return total
	}
	short, long := peak(1), peak(10)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(long/short, "x-1min")
}
