package main

import (
	"context"
	"errors"
	"path/filepath"
	"runtime/debug"
	"slices"

	"roadstream/internal/formats/road"
	"roadstream/internal/research/eval/report"
	"roadstream/internal/support/output"
	"roadstream/internal/support/usage"
)

type evalCommand struct {
	Annotations string `required:"" placeholder:"FILE" help:"The ground truth, such as road_trainval_v1.0.json."`
	Split       string `required:"" placeholder:"NAME" help:"The videos to score, such as val_3."`
	Detections  string `required:"" placeholder:"DUMP" help:"The boxes and their scores, as run --out FILE.txt writes them; or MOTChallenge rows, or COCO results."`
	labelFlag
	foreignFlags
	classesFlag

	Tubes     string   `placeholder:"FILE" help:"Score these tubes, in JSON, and do not link the detections."`
	Published bool     `help:"Give a label one tube for each interval in which it is published, in place of the linked tube's whole length."`
	FPS       *float64 `name:"fps" placeholder:"12" help:"The frame rate of the videos, for linking."`

	JSON       bool   `name:"json" help:"Print the figures as JSON."`
	Report     string `placeholder:"FILE.html" help:"Also try each policy at each threshold, and write a page."`
	WeightsOut string `placeholder:"FILE" help:"Write each label's frame-AP at IoU 0.5, for --weights."`

	correctFlags `group:"correct"`
}

func (*evalCommand) Help() string {
	return "Detections are scored as they are. The flags of correct govern linking, the requirements counted, " +
		"and the report's policies."
}

func (c *evalCommand) Validate() error {
	switch {
	case slices.Contains([]string{c.Annotations, c.Tubes, c.Report, c.WeightsOut}, "-"):
		return usage.Errorf("only --detections can be -; eval takes files for the rest")
	case c.Published && c.Tubes != "":
		return usage.Errorf("--published applies to linked tubes, not to those of --tubes")
	case c.Report != "" && c.WeightsOut != "" && filepath.Clean(c.Report) == filepath.Clean(c.WeightsOut):
		return usage.Errorf("--report and --weights-out both name %s", c.Report)
	}
	return checkFPS(c.rate())
}

func (c *evalCommand) rate() float64 {
	if c.FPS == nil {
		return road.FPS
	}
	return *c.FPS
}

func (c *evalCommand) Run(ctx context.Context, console *console) error {
	for _, path := range []string{c.Report, c.WeightsOut} {
		if path != "" {
			if err := output.Check(path, c.Annotations, c.Detections, c.Tubes, c.Weights, c.Rules, c.LabelFile); err != nil {
				return err
			}
		}
	}
	labels, err := c.labels(nil)
	if err != nil {
		return err
	}
	foreign, err := c.foreign(c.Classes)
	if err != nil {
		return err
	}
	// The heap is mostly scores, which the collector need not scan. So it can collect often.
	debug.SetGCPercent(30)
	r, err := report.Job{
		Annotations: c.Annotations, Split: c.Split, Detections: c.Detections, Tubes: c.Tubes,
		Published: c.Published, FPS: c.rate(), RateAssumed: c.FPS == nil,
		Labels: labels, Foreign: foreign, Correction: c.correctOptions, WeightsFile: c.Weights,
		NeedsWeights: c.WeightsOut != "", TryPolicies: c.Report != "", Status: console.Show,
	}.Run(ctx)
	console.Clear()
	if err != nil {
		return ifInterrupted(ctx, err, "interrupted, and nothing was written")
	}
	if err := errors.Join(save(c.WeightsOut, r.WeightsJSON), save(c.Report, r.HTML)); err != nil {
		return err
	}
	out := []byte(r.Text())
	if c.JSON {
		out, err = r.JSON()
	}
	if err != nil {
		return err
	}
	_, err = stdout.Write(out)
	return err
}

// save writes a file whole, if there is a path.
func save(path string, content func() ([]byte, error)) error {
	if path == "" {
		return nil
	}
	data, err := content()
	if err != nil {
		return err
	}
	return output.WriteFile(path, data)
}
