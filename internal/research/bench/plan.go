package bench

import (
	"context"
	"log/slog"
	"os"
	"time"

	"roadstream/detect"
	"roadstream/ingest"
	"roadstream/internal/perception/nn/inference"
)

// Plan is what to measure.
type Plan struct {
	Stride       int           // the frames that a clip answers for
	Duration     time.Duration // of each stage
	Video        string        // by default, ffmpeg makes one
	Untrained    bool          // measure a seeded network
	GPU, Threads int
	// Open opens the user's detector, or the seeded one if that has a path. The footage is for int8 to calibrate on.
	Open func(seededModel string, footage ...*ingest.Source) (*detect.Detector, error)
}

// Run measures each stage in turn.
func (p Plan) Run(ctx context.Context) (*Report, error) {
	scratch, err := os.MkdirTemp("", "roadstream-bench-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	video, err := p.video(ctx, scratch)
	if err != nil {
		return nil, err
	}

	report := &Report{Machine: ThisMachine()}
	report.Detect, err = p.measureDetector(ctx, video, scratch)
	if err != nil {
		return nil, err
	}
	slog.Info("measuring peak FLOP/s")
	device := inference.Options{Device: inference.Device(report.Detect.Device), GPU: p.GPU, Threads: p.Threads}
	report.PeakFLOPS, err = Peak(ctx, device, p.Duration/2)
	if err != nil {
		return nil, err
	}
	if video != nil {
		slog.Info("measuring ingest")
		report.Ingest, err = Ingest(ctx, video, p.Duration)
		if err != nil {
			return nil, err
		}
	}
	slog.Info("measuring correct, tube and sink")
	report.Events, err = Events(ctx, p.Stride, p.Duration)
	return report, err
}

// video returns nil if none is given and none can be made.
func (p Plan) video(ctx context.Context, scratch string) (*Video, error) {
	if p.Video != "" {
		return OpenVideo(ctx, p.Video, p.Stride)
	}
	slog.Info("making a sample video")
	sample, err := SampleVideo(ctx, scratch)
	if err != nil && ctx.Err() == nil {
		slog.Warn("skipping ingest, for want of a video", "error", err)
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return OpenVideo(ctx, sample, p.Stride)
}
