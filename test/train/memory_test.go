package train_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"

	"roadstream/internal/perception/model/seeded"
	"roadstream/test/rig"
)

// peakOf runs a command, and reports its peak memory. The figure from wait(2) would include this process's, from before the exec.
func peakOf(b *testing.B, arguments ...string) {
	var kilobytes int
	for b.Loop() {
		p := rig.Start(b, append(arguments, "--epochs", "1", "--out", filepath.Join(b.TempDir(), "out"))...)
		for ; !p.Exited(); time.Sleep(20 * time.Millisecond) {
			if match := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindStringSubmatch(rig.Content(fmt.Sprintf("/proc/%d/status", p.PID()))); match != nil {
				kilobytes, _ = strconv.Atoi(match[1])
			}
		}
		p.Exits(0)
	}
	b.ReportMetric(float64(kilobytes)*1024/1e6, "peak-MB")
}

func BenchmarkMemory(b *testing.B) {
	b.Run("the track head at ROAD's size", func(b *testing.B) {
		peakOf(b, "train", "--dataset", walkers(b, 559_000/(9*24)).folder, "--split", "all")
	})
	for _, clips := range []int{2, 8} {
		b.Run(fmt.Sprint("I3D-50 on ", clips, " clips"), func(b *testing.B) {
			model := filepath.Join(b.TempDir(), "seeded")
			rig.Must(b, seeded.Network{}.Save(model))
			peakOf(b, "train", "--dataset", paint(b, map[string]int{"train_1": clips, "val_1": 1}, 0).folder, "--split", "train_1", "--model", model, "--size", "682x512")
		})
	}
}
