package main

import (
	"context"
	"log/slog"

	"roadstream/detect"
	"roadstream/ingest"
	"roadstream/internal/pipeline"
	"roadstream/internal/pipeline/bus"
	"roadstream/internal/pipeline/precision"
	"roadstream/internal/support/usage"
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
	return c.serve(ctx, "detect", func(b *bus.Bus) error { return pipeline.Detect(ctx, b, detector) })
}

type detectFlags struct {
	networkFlags
	precisionFlags
	RoadModel   string `placeholder:"DIR" help:"A folder with the model.safetensors of facebook/dinov2-small, which finds the road, in place of the download."`
	DetectEvery uint8  `setting:"detect-every" placeholder:"N" help:"Run the detector on one frame in N, and carry its boxes to the others by optical flow. By default, once a clip; 1 is every frame."`
	InFlight    uint8  `placeholder:"N" help:"Clips to process at once. By default, 3 on a GPU; on the CPU, 1 for 3D-RetinaNet and 2 for the others, or one for each core in a run of files."`
}

type networkFlags struct {
	Model string `setting:"model,file" placeholder:"FILE" help:"In place of the default detector: a YOLO or DETR as FILE.onnx, or a 3D-RetinaNet checkpoint. Or a track head from train."`
	classesFlag
	fusionFlag
	OpenDetector string   `placeholder:"DIR" help:"A folder with the open detector's model.safetensors, in place of the download."`
	Device       string   `setting:"device" default:"auto" enum:"auto,cpu,cuda,tensorrt,vulkan" help:"auto, cpu, cuda, tensorrt or vulkan. auto tries CUDA, then a Vulkan card, then the CPU."`
	GPU          *uint8   `name:"gpu" placeholder:"N" help:"Which of CUDA's GPUs, from 0."`
	GPUMemory    byteSize `name:"gpu-memory" least:"100MB" placeholder:"SIZE" help:"The most that CUDA may take for each network, such as 4GiB."`
	Threads      uint8    `placeholder:"N" help:"CPU threads for the network. By default, enough to fill the cores."`
}

type fusionFlag struct {
	Fusion string `setting:"fusion" enum:",repeat,pool" default:"" placeholder:"repeat|pool" help:"How a SlowFast checkpoint joins its paths. One for ROAD from before March 2022 needs pool."`
}

type classesFlag struct {
	Classes string `setting:"classes,text" placeholder:"NAMES" help:"The class names of an ONNX model, or of --detections: a file, or a list with commas. By default, the model's own, or else COCO's."`
}

func (f networkFlags) networkOptions(console *console) detect.Options {
	options := detect.Options{Model: f.Model, Classes: f.Classes, Fusion: f.Fusion, Folder: f.OpenDetector, Device: f.Device, GPUMemory: int64(f.GPUMemory), Threads: int(f.Threads), Progress: console.Stderr}
	if f.GPU != nil {
		options.GPU = int(*f.GPU)
		if f.Device == "auto" { // whoever names a GPU does not want the CPU
			options.Device = "cuda"
		}
	}
	return options
}

type precisionFlags struct {
	Precision   string `setting:"precision" default:"auto" enum:"auto,fp32,fp16,int8" help:"fp32; fp16, which is for a GPU; or int8, which is for the CPU. auto is int8 for the open detector on the CPU, and otherwise fp32."`
	Calibration string `setting:"calibration,text" placeholder:"FILE" help:"For int8: what 'model calibrate' wrote. Without it, run calibrates on its own files."`
}

func (f precisionFlags) applyTo(options detect.Options) (_ detect.Options, err error) {
	options.Precision = f.Precision
	if f.Calibration == "" {
		return options, nil
	}
	if f.Precision != "int8" && f.Precision != "auto" {
		return options, usage.Errorf("--calibration is for --precision int8, not %s", f.Precision)
	}
	options.Precision = "int8"
	options.Calibration, err = detect.ReadCalibration(f.Calibration)
	return options, err
}

func (f detectFlags) detector(ctx context.Context, console *console, sources ...*ingest.Source) (*detect.Detector, error) {
	options, err := f.applyTo(f.networkOptions(console))
	if err != nil {
		return nil, err
	}
	if (f.GPU != nil || f.GPUMemory != 0) && (f.Device == "cpu" || f.Device == "vulkan") {
		slog.Warn("--gpu and --gpu-memory are for CUDA, and are not used with --device " + f.Device)
	}
	options.RoadFolder = f.RoadModel
	options.InFlight, options.DetectEvery = int(f.InFlight), int(f.DetectEvery)
	detector, err := precision.Open(ctx, options, sources)
	if err == nil {
		detector.Settings = settingsOf(f)
	}
	return detector, err
}
