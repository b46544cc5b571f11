package main

import (
	"context"
	"log/slog"

	"roadstream/detect"
	"roadstream/internal/bus"
	"roadstream/internal/stage"
)

type detectCommand struct {
	detectFlags `group:"detect"`
	natsFlags   `group:"nats"`
}

func (c *detectCommand) Run(ctx context.Context, console *console) error {
	if err := c.require(); err != nil {
		return err
	}
	detector, err := c.detector(ctx, console)
	if err != nil {
		return err
	}
	defer detector.Close()
	return c.serve(ctx, "detect", func(b *bus.Bus) error { return stage.Detect(ctx, b, detector) })
}

type detectFlags struct {
	Model        string `placeholder:"FILE" help:"A 3D-RetinaNet checkpoint, PyTorch or safetensors. Without one, the open detector runs."`
	OpenDetector string `placeholder:"DIR" help:"A folder with the open detector's model.safetensors, in place of the download."`
	Device       string `default:"auto" enum:"auto,cpu,cuda,tensorrt" help:"auto, cpu, cuda or tensorrt. auto takes CUDA where it works."`
	Threads      uint8  `placeholder:"N" help:"CPU threads for the network. By default, one for each core."`
}

func (f detectFlags) detector(ctx context.Context, console *console) (*detect.Detector, error) {
	detector, err := detect.Open(ctx, detect.Options{
		Model: f.Model, Folder: f.OpenDetector, Device: f.Device, Threads: int(f.Threads), Progress: console.stderr,
	})
	if err == nil {
		slog.Info("loaded "+detector.Name(), "device", detector.Device())
	}
	return detector, err
}
