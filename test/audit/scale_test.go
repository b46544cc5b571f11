package audit_test

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"roadstream/test/rig"
)

// roadLines is about the number of detections in a dump of all ROAD's 122,000 frames.
const roadLines = 5_000_000

// BenchmarkCorrectDump times the whole command, up to a synced file, on a tenth of ROAD's size and
// then on all of it. It needs 5 GB of temporary space.
func BenchmarkCorrectDump(b *testing.B) {
	tenth := map[string]time.Duration{}
	for _, lines := range []int{roadLines / 10, roadLines} {
		b.Run(fmt.Sprint(lines), func(b *testing.B) {
			in := largeDump(b, lines)
			for _, task := range []string{"", "1", "2"} {
				b.Run(map[string]string{"": "dump", "1": "task1", "2": "task2"}[task], func(b *testing.B) {
					out := filepath.Join(b.TempDir(), "out")
					var peak int64
					for b.Loop() {
						command := rig.Command("correct", "--in", in, "--out", out, "--task", task)
						rig.Must(b, command.Run())
						peak = max(peak, command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
					}
					took := b.Elapsed() / time.Duration(b.N)
					b.ReportMetric(float64(lines)/took.Seconds(), "lines/s")
					b.ReportMetric(float64(peak)*1024/1e6, "MB")
					if lines < roadLines {
						tenth[task] = took
					} else if tenth[task] > 0 {
						b.ReportMetric(took.Seconds()/tenth[task].Seconds(), "x-tenth")
					}
				})
			}
		})
	}
}

// largeDump repeats a few thousand noisy boxes under new names: 41 to a frame, in videos as long as ROAD's.
func largeDump(b *testing.B, lines int) string {
	const boxesPerFrame, framesPerVideo = 41, 5545
	var boxes []string
	for line := range strings.Lines(rig.Content(rig.Dump(b, 100, boxesPerFrame, "v"))) {
		boxes = append(boxes, strings.SplitN(line, ",", 3)[2])
	}
	file, err := os.Create(filepath.Join(b.TempDir(), "large.txt"))
	rig.Must(b, err)
	out := bufio.NewWriterSize(file, 1<<20)
	for i := range lines {
		frame := i / boxesPerFrame
		_, _ = fmt.Fprintf(out, "video_%02d,%05d.jpg,%s", frame/framesPerVideo, 1+frame%framesPerVideo, boxes[i%len(boxes)])
	}
	rig.Must(b, out.Flush(), file.Sync(), file.Close())
	return file.Name()
}
