package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"

	"roadstream/internal/pipeline"
	"roadstream/internal/store/archive"
	"roadstream/internal/support/progress"
	"roadstream/internal/support/usage"
	"roadstream/internal/watch"
	"roadstream/sink"
)

type runCommand struct {
	Sources    []string `arg:"" optional:"" name:"source" sep:"none" help:"A video file, a card or other folder of videos, a folder of numbered frames, a ROAD dataset folder, an RTSP or HTTP URL, or /dev/videoN; NAME=SOURCE names it."`
	Detections string   `placeholder:"DUMP" help:"Take someone else's detections through correct and tube, in place of video: a dump, MOTChallenge rows or COCO results."`
	foreignFlags
	sinkFlags
	tubeFlags
	Append bool   `help:"Add to the outputs, and pass over footage that they already hold."`
	State  string `placeholder:"DIR" help:"Where the embedded broker keeps an unfinished run. By default, beside the first output file."`

	ingestFlags  `group:"ingest"`
	detectFlags  `group:"detect"`
	correctFlags `group:"correct"`
	natsFlags    `group:"nats"`

	endedDespiteSkips bool
}

func (c *runCommand) Validate() error {
	switch {
	case len(c.Sources) == 0 && c.Detections == "":
		return errors.New("give a SOURCE, or --detections DUMP")
	case len(c.Sources) > 0 && c.Detections != "":
		return errors.New("give either a SOURCE or --detections, not both")
	case c.Split != "" && c.Detections != "":
		return errors.New("--split picks the videos of a dataset folder, not those of --detections")
	}
	return nil
}

// Run keeps the page up once the sources have ended and the outputs are closed.
func (c *runCommand) Run(ctx context.Context, console *console) error {
	live, err := c.page(ctx)
	if err != nil {
		return err
	}
	if live == nil {
		return c.run(ctx, console)
	}
	defer live.Close()
	err = c.run(ctx, console, sink.Target{Events: live})
	if live.Finish() && ctx.Err() == nil && (err == nil || c.endedDespiteSkips || errors.As(err, new(*pipeline.FailedError))) {
		console.Clear()
		slog.Info("the run has ended; the page stays up until Ctrl-C", "url", live.URL())
		<-ctx.Done()
	}
	return err
}

// run checks all that it is given, the quickest first, before it starts or changes anything.
func (c *runCommand) run(ctx context.Context, console *console, more ...sink.Target) (err error) {
	options, err := c.ingestOptions(c.Sources)
	if err != nil {
		return err
	}
	var p pipeline.Pipeline
	p.Corrector, err = c.corrector(ctx)
	if err != nil {
		return err
	}
	p.Linking, err = c.linking()
	if err != nil {
		return err
	}
	p.Watch, err = watch.Load(c.Watch, c.Safety)
	if err != nil {
		return err
	}
	var targets []sink.Target
	defer func() { err = cmp.Or(err, sink.CloseAll(targets)) }() // an output that failed fails again as it closes
	var given archive.Inputs
	options.Held, options.Progress = &given, console.Meter()
	if c.Append && !options.OnlyLive(c.Sources) { // a live run always adds
		targets, err = c.targets(ctx, console, "run", true, false)
		if err != nil {
			return err
		}
		p.Archive, err = sink.OpenArchive(targets)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, p.Archive.Damage()) }()
		options.Held = p.Archive
	}
	in, err := c.openNew(ctx, options, p.Archive)
	if err != nil {
		return err
	}
	defer in.close()
	sources, skipped, names := in.sources, in.skipped, in.names()
	if err := sink.CheckPaths(c.Out, names, c.Detections, c.Rules, c.Watch); err != nil {
		return err
	}
	// A replay can be made again, so it replaces a file. What a camera saw cannot, so it is added.
	p.Replace = !options.OpenedLive(c.Sources, sources)
	if p.Archive == nil {
		targets, err = c.targets(ctx, console, "run", p.Replace, p.Replace)
	} else if !p.Replace {
		err = usage.Errorf("--append is for files, and a run with a camera adds to its outputs without it; give the files in a run of their own")
	}
	if err != nil {
		return err
	}
	if err := sink.Claim(targets, names); err != nil {
		return err
	}
	if p.Replace && p.Archive == nil {
		rotation, _ := c.rotation() // targets has checked it
		if err := cmp.Or(sink.CheckReplaceable(c.Out, names, rotation), given.CheckReplaceable(sink.Setups(c.Out, names))); err != nil {
			return errors.Join(append(skipped, err)...)
		}
	}
	if c.Detections == "" && len(sources) > 0 {
		detector, err := c.detector(ctx, console, sources...)
		if err != nil {
			return err
		}
		defer detector.Close()
		p.Detector = detector
		c.cutFor(detector.Backbone(), sources)
	}
	if ctx.Err() != nil {
		return errors.New("interrupted before the run began")
	}
	warnOf(skipped)
	showSkipped(more, skipped)
	if c.Detections != "" && c.Model != "" {
		slog.Warn("--model is not used with --detections")
	}
	if c.NATS != "" && c.State != "" {
		slog.Warn("--state is not used with --nats, where the broker keeps the state")
	}

	meter := progress.OfSources(console, sources)
	p.Ingest, p.Targets = c.stage(sources, meter), append(targets, more...)
	targets = p.Targets[:len(targets)] // which the pipeline may open again
	err = c.start(ctx, p)
	if pipeline.Ended(err) {
		meter.Summarise()
		c.endedDespiteSkips = len(skipped) > 0
	}
	return errors.Join(append(skipped, err)...)
}

func (c *runCommand) start(ctx context.Context, p pipeline.Pipeline) error {
	if c.NATS == "" {
		embedded := pipeline.Embedded{State: c.State, Storage: c.storage()}
		if first := slices.IndexFunc(c.Out, sink.IsFile); first >= 0 {
			embedded.Beside = c.Out[first]
		}
		p.Inherits = !p.Replace
		return p.RunEmbedded(ctx, embedded)
	}
	b, err := c.connect(ctx, "run")
	if err != nil {
		return err
	}
	defer b.Close()
	p.Resumable = true
	return p.Run(ctx, b)
}
