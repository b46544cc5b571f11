package main

import (
	"cmp"
	"context"
	"log/slog"

	"roadstream/internal/perception/model/imported"
	"roadstream/internal/perception/model/retinanet"
	"roadstream/internal/perception/nn/layer"
	"roadstream/internal/pipeline/precision"
	"roadstream/internal/support/output"
	"roadstream/internal/support/usage"
)

type modelCommand struct {
	Info      modelInfoCommand      `cmd:"" help:"Check an ONNX detector or a 3D-RetinaNet checkpoint, and describe it."`
	Export    modelExportCommand    `cmd:"" help:"Write a 3D-RetinaNet checkpoint as an ONNX file."`
	Calibrate modelCalibrateCommand `cmd:"" help:"Calibrate a detector for int8 on your footage."`
	Compare   modelCompareCommand   `cmd:"" help:"Say how far fp16 or int8 moves a detector's scores and boxes on your footage."`
}

type checkpointArgument struct {
	File  string `arg:"" optional:"" help:"A checkpoint, PyTorch or safetensors. info also takes FILE.onnx."`
	Model string `placeholder:"FILE" help:"The checkpoint, if there is no argument."`
}

func (a *checkpointArgument) load() (*retinanet.Network, error) {
	a.File = cmp.Or(a.File, a.Model)
	if a.File == "" {
		return nil, usage.Errorf("give a checkpoint FILE")
	}
	network, err := retinanet.Load(a.File)
	if err != nil && imported.Is(a.File) {
		return nil, usage.Errorf("%s is an ONNX file already: give it to run as --model", a.File)
	}
	return network, err
}

type modelInfoCommand struct {
	checkpointArgument
	classesFlag
	JSON bool `name:"json" help:"Print a JSON object."`
}

func (c *modelInfoCommand) Run() error {
	if file := cmp.Or(c.File, c.Model); imported.Is(file) {
		detector, err := imported.Load(file, c.Classes)
		if err != nil {
			return err
		}
		return printResult(c.JSON, detector.Info(), detector.Info().String())
	}
	network, err := c.load()
	if err != nil {
		return err
	}
	if _, err := network.Graph(layer.Options{}); err != nil {
		return err
	}
	info := network.Info()
	return printResult(c.JSON, info, info.String())
}

type modelExportCommand struct {
	checkpointArgument
	fusionFlag
	Out       string `required:"" placeholder:"FILE.onnx" help:"The file to write."`
	Precision string `default:"fp32" enum:"fp32,fp16" help:"fp32 or fp16."`
}

func (c *modelExportCommand) Run() error {
	network, err := c.load()
	if err != nil {
		return err
	}
	if err := cmp.Or(network.SetFusion(c.Fusion), output.Check(c.Out, c.File)); err != nil {
		return err
	}
	model, err := network.Graph(layer.Options{Precision: layer.Precision(c.Precision)})
	if err != nil {
		return err
	}
	if err := output.WriteFile(c.Out, model.Bytes); err != nil {
		return err
	}
	slog.Info("exported "+network.Name(), "file", c.Out, "inputs", model.Inputs, "outputs", model.Outputs)
	return nil
}

type footageFlags struct {
	Footage []string `arg:"" sep:"none" help:"Video files or folders of frames, like those that the detector will see."`
	Clips   int      `default:"8" help:"How many clips to take, spread over the footage. Each file gives at least one."`
	Size    string   `placeholder:"WxH" help:"The frames' size. By default, that of the network."`
	JSON    bool     `name:"json" help:"Print a JSON object."`
}

// report prints what measure finds on the footage.
func (f footageFlags) report(measure func(precision.Footage) (precision.Report, error)) error {
	if f.Clips < 1 || f.Clips > 1000 {
		return usage.Errorf("--clips must be 1 to 1000, not %d", f.Clips)
	}
	width, height, err := parseSize(f.Size)
	if err != nil {
		return err
	}
	report, err := measure(precision.Footage{Paths: f.Footage, Clips: f.Clips, Width: width, Height: height})
	if err != nil {
		return err
	}
	return printResult(f.JSON, report, report.String())
}

type modelCalibrateCommand struct {
	footageFlags
	Out string `required:"" placeholder:"FILE.json" help:"The file to write, for --calibration."`
	networkFlags
}

func (c *modelCalibrateCommand) Run(ctx context.Context, console *console) error {
	if err := output.Check(c.Out, append(c.Footage, c.Model)...); err != nil {
		return err
	}
	return c.report(func(f precision.Footage) (precision.Report, error) {
		return f.Calibrate(ctx, c.networkOptions(console), c.Out)
	})
}

type modelCompareCommand struct {
	footageFlags
	networkFlags
	precisionFlags
}

func (c *modelCompareCommand) Run(ctx context.Context, console *console) error {
	if c.Precision == string(layer.FP32) || c.Precision == "auto" {
		return usage.Errorf("give the precision to compare with fp32: " +
			"--precision fp16, or --precision int8 --calibration FILE")
	}
	options, err := c.applyTo(c.networkOptions(console))
	if err != nil {
		return err
	}
	return c.report(func(f precision.Footage) (precision.Report, error) { return f.Compare(ctx, options) })
}
