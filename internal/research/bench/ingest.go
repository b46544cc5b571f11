package bench

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"roadstream/ingest"
	"roadstream/internal/clip/wire"
)

// Video is a file to measure ingest on.
type Video struct {
	Source *ingest.Source
	path   string
}

// OpenVideo checks a file. Every frame of it will be taken, as ffmpeg takes them.
func OpenVideo(ctx context.Context, path string, stride int) (*Video, error) {
	path, err := filepath.Abs(path) // so that neither reader takes it for a URL
	if err != nil {
		return nil, err
	}
	options := ingest.Options{Stride: stride, Width: width, Height: height, Quality: quality}
	sources, _, err := ingest.Open(ctx, []string{"video=" + path}, options)
	if err != nil {
		return nil, err
	}
	return &Video{sources[0], path}, nil
}

// SampleVideo has ffmpeg write a minute in the format of ROAD's videos: H.264, 1280×960, 12 frames/s.
// Noise makes it cost about what footage costs to decode.
func SampleVideo(ctx context.Context, folder string) (string, error) {
	once, sample := filepath.Join(folder, "once.mp4"), filepath.Join(folder, "sample.mp4")
	err := ffmpeg(ctx, "-f", "lavfi", "-i", "testsrc2=size=1280x960:rate=12,noise=alls=6:allf=t", "-t", "2",
		"-c:v", "libx264", "-pix_fmt", "yuv420p", "-preset", "veryfast", "-maxrate", "2M", "-bufsize", "1M", once)
	if err != nil {
		return "", err
	}
	return sample, ffmpeg(ctx, "-stream_loop", "29", "-i", once, "-c", "copy", sample)
}

// Ingestion is the speed of ingest.
type Ingestion struct {
	Video string `json:"video"`
	Speed
	FFmpeg *Speed  `json:"ffmpeg,omitempty"`
	Ratio  float64 `json:"ratio_to_ffmpeg,omitempty"` // of frames a second
}

// Ingest times a video's way through the broker to a detector that takes no time. Then ffmpeg, if
// it is installed, scales and encodes as many frames.
func Ingest(ctx context.Context, video *Video, limit time.Duration) (*Ingestion, error) {
	ours, err := timePipeline(ctx, video.Source, idleDetector{}, limit)
	if err != nil {
		return nil, err
	}
	result := &Ingestion{Video: filepath.Base(video.path), Speed: ours}
	if _, err := exec.LookPath("ffmpeg"); err != nil {
		return result, nil
	}
	theirs, err := timed(func() (int, error) {
		return ours.Frames, ffmpeg(ctx, "-i", video.path, "-an", "-frames:v", strconv.Itoa(ours.Frames),
			"-vf", fmt.Sprintf("scale=%d:%d:flags=area", width, height), "-c:v", "mjpeg", "-f", "null", "-")
	})
	result.FFmpeg, result.Ratio = &theirs, ours.FramesPerSecond/theirs.FramesPerSecond
	return result, err
}

// idleDetector is a detector that sees nothing.
type idleDetector struct{}

func (idleDetector) Identity() string         { return "blind" }
func (idleDetector) Stamp(*wire.Clip)         {}
func (idleDetector) Process(*wire.Clip) error { return nil }

func ffmpeg(ctx context.Context, arguments ...string) error {
	log, err := exec.CommandContext(ctx, "ffmpeg", append([]string{"-nostdin", "-v", "error"}, arguments...)...).CombinedOutput()
	if err == nil {
		return nil
	}
	cause, _, _ := strings.Cut(strings.TrimSpace(string(log)), "\n")
	return cmp.Or(context.Cause(ctx), fmt.Errorf("ffmpeg: %s", cmp.Or(cause, err.Error())))
}
