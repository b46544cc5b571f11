package load_test

import (
	"path/filepath"
	"testing"
	"time"

	"roadstream/internal/research/bench"
	"roadstream/test/rig"
)

// BenchmarkIngest has ffmpeg scale and encode the same minute of 1280×960 H.264.
func BenchmarkIngest(b *testing.B) {
	for name, write := range map[string]func(*testing.B) string{
		"sample": func(b *testing.B) string {
			path, err := bench.SampleVideo(b.Context(), b.TempDir())
			rig.Must(b, err)
			return path
		},
		"footage": func(b *testing.B) string {
			once, path := filepath.Join(b.TempDir(), "once.mp4"), filepath.Join(b.TempDir(), "footage.mp4")
			rig.FFmpeg(b, "-i", rig.Data(b, "footage/videos/video_0067.mp4"), "-an", "-vf", "fps=12,scale=1280:960",
				"-t", "5", "-preset", "veryfast", once)
			rig.FFmpeg(b, "-stream_loop", "-1", "-i", once, "-t", "60", "-c", "copy", path)
			return path
		},
		// This is the cheapest to decode, which leaves the most to the work that differs.
		"pattern": func(b *testing.B) string { return footage(b, "1280x960", 12, 60) },
	} {
		b.Run(name, func(b *testing.B) {
			video, err := bench.OpenVideo(b.Context(), write(b), 6)
			rig.Must(b, err)
			result, err := bench.Ingest(b.Context(), video, rig.Patience)
			rig.Must(b, err)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(result.FramesPerSecond, "frames/s")
			b.ReportMetric(1000*result.CPUPerFrame, "cpu-ms/frame")
			b.ReportMetric(result.Ratio, "x-ffmpeg")
			b.ReportMetric(result.FFmpeg.CPUPerFrame/result.CPUPerFrame, "x-ffmpeg-by-cpu")
		})
	}
}

// BenchmarkEvents carries 20 boxes a frame through correct, tube and sink. The peer only stores a
// message for each frame in a broker, and waits to hear that it has.
func BenchmarkEvents(b *testing.B) {
	const frameBytes = 4000 // about what 20 boxes take
	speed, err := bench.Events(b.Context(), 6, 5*time.Second)
	rig.Must(b, err)
	_, url := rig.Broker(b)
	publish := percentile(barePublishes(b, url, frameBytes), 0.5) / 1000
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(speed.FramesPerSecond, "frames/s")
	b.ReportMetric(1000*speed.CPUPerFrame, "cpu-ms/frame")
	b.ReportMetric(speed.FramesPerSecond*publish, "x-publish")
}
