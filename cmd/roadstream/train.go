package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"

	"roadstream/internal/formats/road"
	"roadstream/internal/perception/nn/inference"
	"roadstream/internal/perception/nn/learn"
	"roadstream/internal/pipeline"
	"roadstream/internal/research/train"
	"roadstream/internal/support/output"
	"roadstream/rules"
)

type trainCommand struct {
	Dataset    string `required:"" placeholder:"ROAD_FOLDER" help:"A folder with ROAD's annotations, and for --model its videos."`
	Split      string `required:"" placeholder:"NAME" help:"The videos to train on, such as train_3."`
	Validation string `placeholder:"NAME" help:"The videos to validate on. By default, val_3 for train_3, or else every fifth video of the split."`
	Test       string `placeholder:"NAME" help:"Further videos to score at the end, which nothing is chosen on."`
	Out        string `required:"" placeholder:"FILE" help:"The safetensors file to write, for run --model."`
	JSON       bool   `name:"json" help:"Print the figures as JSON."`

	TNorm  string  `name:"tnorm" default:"product" enum:"product,godel,lukasiewicz" help:"product, godel or lukasiewicz."`
	Alpha  float64 `default:"10" help:"The weight of the constrained loss; 0 is none."`
	Rules  string  `placeholder:"FILE" help:"Requirements, in place of ROAD-R's."`
	Epochs int     `default:"12" help:"Passes over the examples."`
	Rate   float64 `placeholder:"R" help:"Adam's first rate. By default, 0.003 for the track head and 0.00003 with --model."`
	Seed   uint64  `default:"1" help:"The same seed gives the same file."`

	FPS float64 `name:"fps" default:"12" help:"The annotations' frame rate, for the track head."`

	Model    string `placeholder:"FILE" help:"Train this 3D-RetinaNet checkpoint's last classification layer, in place of a track head."`
	Examples int    `default:"400000" help:"With --model: about how many anchors to train on. Each takes 14 kB of disk."`
	Size     string `placeholder:"WxH" help:"With --model: the frames' size. By default, that of the network."`
	Device   string `default:"auto" enum:"auto,cpu,cuda,vulkan" help:"With --model: where the frozen network runs."`
}

func (c *trainCommand) Validate() error {
	switch {
	case !(c.Alpha >= 0 && c.Alpha <= 1e6):
		return fmt.Errorf("--alpha must be 0 to 1000000, not %g", c.Alpha)
	case !(c.Rate >= 0 && c.Rate <= 1):
		return fmt.Errorf("--rate must be 0 to 1, not %g", c.Rate)
	case c.Model == "" && c.Size != "":
		return errors.New("--size is for --model; the track head looks at no frames")
	case c.Epochs < 1 || c.Examples < 1 || c.Examples > 1e9:
		return errors.New("--epochs must be 1 or more, and --examples 1 to 1000000000")
	}
	return checkFPS(c.FPS)
}

func (c *trainCommand) Run(ctx context.Context, console *console) error {
	if err := output.Check(c.Out, append(road.AnnotationsIn(c.Dataset), c.Model, c.Rules)...); err != nil {
		return err
	}
	requirements, rulesErr := loadRules(rules.ROAD(), c.Rules)
	width, height, sizeErr := parseSize(c.Size)
	if err := cmp.Or(rulesErr, sizeErr); err != nil {
		return err
	}
	result, err := train.Job{
		Dataset: c.Dataset, Split: c.Split, Validation: c.Validation, Test: c.Test, FPS: c.FPS, Out: c.Out,
		Frozen: train.Frozen{Model: c.Model, Examples: c.Examples, Width: width, Height: height,
			Running: inference.Options{Device: inference.Device(c.Device)}},
		Settings: fmt.Sprintln(version, c.Split, c.Validation, c.Test, c.Seed, c.FPS, c.Examples, c.Size),
		Options: train.Options{
			TNorm: learn.TNorm(c.TNorm), Alpha: c.Alpha, Rules: requirements, Epochs: c.Epochs, Rate: c.Rate, Seed: c.Seed,
			State: output.WithSuffix(c.Out, pipeline.StateSuffix), Progress: console.Meter().Count,
			Epoch: func(number int, loss float64, f train.Figures) {
				slog.Info(fmt.Sprintf("epoch %d of %d: loss %.4f; validation mAP %.1f, violations %.1f%%",
					number, c.Epochs, loss, f.MAP, f.Violations))
			},
		},
	}.Run(ctx)
	console.Clear()
	if result == nil {
		return ifInterrupted(ctx, err, "interrupted; the same command carries on from here")
	}
	slog.Info("now give run --model " + c.Out)
	return errors.Join(err, printResult(c.JSON, result, result.Text()))
}
