//go:build cgo

package decode

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// BenchmarkAgainstFFmpeg has the ffmpeg program do the same job, turn about.
func BenchmarkAgainstFFmpeg(b *testing.B) {
	data := os.Getenv("ROADSTREAM_DATA")
	if data == "" {
		b.Skip("ROADSTREAM_DATA is not set")
	}
	path := filepath.Join(data, "footage", "videos", "video_0067.mp4")
	var ours, theirs time.Duration
	var count int
	for b.Loop() {
		start := time.Now()
		info, frames := whole(b, Options{Input: path, FPS: 12, Quality: 95})
		ours += time.Since(start)
		count += len(frames)

		start = time.Now()
		filter := fmt.Sprintf("fps=12,scale=%d:%d:flags=area", info.FrameWidth, info.FrameHeight)
		peer := exec.Command("ffmpeg", "-nostdin", "-i", path, "-an", "-vf", filter, "-q:v", "2", "-f", "mjpeg", "-")
		if err := peer.Run(); err != nil {
			b.Fatal(err)
		}
		theirs += time.Since(start)
	}
	b.ReportMetric(float64(count)/ours.Seconds(), "frames/s")
	b.ReportMetric(ours.Seconds()/theirs.Seconds(), "×ffmpeg's-time")
}
