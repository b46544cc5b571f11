package main

import (
	"cmp"
	"context"
	"os"
	"time"

	"roadstream/detect"
	"roadstream/ingest"
	"roadstream/internal/research/bench"
	"roadstream/internal/support/usage"
)

type benchCommand struct {
	Open     bool          `help:"Measure the open detector."`
	Video    string        `placeholder:"FILE" help:"The video to measure ingest on. By default, ffmpeg makes one."`
	Stride   int           `default:"6" help:"The frames that a clip answers for, 1 to 8."`
	Duration time.Duration `default:"5s" help:"How long each stage is measured for."`
	JSON     bool          `name:"json" help:"Print the figures as JSON."`

	detectFlags `group:"detect"`
}

func (*benchCommand) Help() string {
	return "With neither --model nor --open, the detector is a seeded I3D-50 for ROAD-R: full-size, but untrained."
}

func (c *benchCommand) Validate() error {
	video, missing := os.Stat(c.Video)
	switch {
	case c.Model != "" && c.Open:
		return usage.Errorf("give either --model or --open, not both")
	case c.Duration <= 0:
		return usage.Errorf("--duration must be more than 0, not %v", c.Duration)
	case missing == nil && !video.Mode().IsRegular():
		return usage.Errorf("--video must be a file, and %s is not", c.Video)
	}
	return checkStride(c.Stride)
}

func (c *benchCommand) Run(ctx context.Context, console *console) error {
	report, err := bench.Plan{
		Stride: c.Stride, Duration: c.Duration, Video: c.Video, Untrained: c.Model == "" && !c.Open && c.OpenDetector == "",
		GPU: c.networkOptions(console).GPU, Threads: int(c.Threads),
		Open: func(seededModel string, footage ...*ingest.Source) (*detect.Detector, error) {
			c.Model = cmp.Or(seededModel, c.Model)
			return c.detector(ctx, console, footage...)
		},
	}.Run(ctx)
	switch {
	case err != nil:
		return err
	case c.JSON:
		return report.WriteJSON(stdout)
	}
	return report.WriteTable(stdout)
}
