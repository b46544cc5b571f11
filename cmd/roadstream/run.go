package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"

	"roadstream/internal/pipeline"
	"roadstream/internal/support/monitor"
	"roadstream/internal/support/progress"
	"roadstream/internal/support/systemd"
	"roadstream/internal/watch"
	"roadstream/sink"
)

type runCommand struct {
	Sources    []string `arg:"" optional:"" name:"source" sep:"none" help:"A video file, a card or other folder of videos, a folder of numbered frames, a ROAD dataset folder, an RTSP or HTTP URL, or /dev/videoN; NAME=SOURCE names it."`
	Config     string   `env:"-" placeholder:"FILE" help:"A YAML file of flags, sources and outputs. The command line and the environment come before it."`
	Detections string   `placeholder:"DUMP" help:"Take someone else's detections through correct and tube, in place of video: a dump, MOTChallenge rows or COCO results; - is standard input."`
	foreignFlags
	sinkFlags
	tubeFlags
	Append   bool   `help:"Add to the outputs, and pass over footage that they already hold."`
	Redo     bool   `env:"-" help:"As --append, but import again the footage that the outputs hold, and put it in its place."`
	DropOwed bool   `env:"-" help:"Forget what is still owed to any webhook or MQTT broker that is not given now."`
	State    string `placeholder:"DIR" help:"Where the embedded broker keeps an unfinished run. By default, beside the first output file."`

	ingestFlags  `group:"ingest"`
	detectFlags  `group:"detect"`
	correctFlags `group:"correct"`
	natsFlags    `group:"nats"`

	config            config
	stopWatchdog      func() // which goes on while the page stays up
	endedDespiteSkips bool
}

func (c *runCommand) Validate() error {
	switch {
	case len(c.Sources) == 0 && c.Detections == "":
		return errors.New("give a SOURCE, or --detections DUMP")
	case len(c.Sources) > 0 && c.Detections != "":
		return errors.New("give either a SOURCE or --detections, not both")
	case c.Live && c.Detections != "":
		return errors.New("--live plays video in real time, and cannot play --detections")
	case c.Split != "" && c.Detections != "":
		return errors.New("--split picks the videos of a dataset folder, not those of --detections")
	}
	return nil
}

// Run keeps the page up once the sources have ended and the outputs are closed.
func (c *runCommand) Run(ctx context.Context, console *console) error {
	c.stopWatchdog = func() {}
	defer func() { c.stopWatchdog() }()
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
	options.Progress = console.Meter()
	var j job
	if j.Corrector, err = c.corrector(ctx); err != nil {
		return err
	}
	if j.Linking, err = c.linking(); err != nil {
		return err
	}
	if j.Watch, err = watch.Load(c.Watch, c.Safety); err != nil {
		return err
	}
	open := c.openRun
	if (c.Append || c.Redo) && !options.OnlyLive(c.Sources) { // a live run always adds
		open = c.openImport
	}
	err = open(ctx, console, options, &j)
	own := len(j.Targets)
	defer func() {
		j.closeInputs()
		if j.Archive != nil {
			err = errors.Join(err, j.Archive.Damage())
		}
		err = cmp.Or(err, sink.CloseAll(j.Targets[:own])) // an output that failed fails again as it closes
	}()
	if err != nil {
		return err
	}
	if c.Detections == "" && len(j.sources) > 0 {
		detector, err := c.detector(ctx, console, j.sources...)
		if err != nil {
			return err
		}
		defer detector.Close()
		j.Detector = detector
		c.cutFor(detector.Backbone(), j.sources)
	}
	if ctx.Err() != nil {
		return errors.New("interrupted before the run began")
	}
	warnOf(j.skipped)
	showSkipped(more, j.skipped)
	if c.Detections != "" && c.Model != "" {
		slog.Warn("--model is not used with --detections")
	}
	if c.NATS != "" && c.State != "" {
		slog.Warn("--state is not used with --nats, where the broker keeps the state")
	}

	if err := c.keepClips(j.sources, j.Watch.Rules); err != nil {
		return err
	}
	if c.Clips != "" && len(j.Watch.Rules) == 0 {
		slog.Warn("--clips keeps the video of incidents, and there are none without --safety or --watch")
	}

	meter := progress.OfSources(console, j.sources)
	j.Ingest, j.Targets = c.stage(j.sources, meter), append(j.Targets, more...)
	j.DropOwed, j.DetectSettings = c.DropOwed, settingsOf(c.detectFlags)
	if c.Detections != "" {
		j.DetectSettings = settingsOf(c.classesFlag)
		ofIngest := j.Settings
		j.Settings = func(source string) map[string]string {
			settings := ofIngest(source)
			maps.Copy(settings, j.DetectSettings)
			maps.Copy(settings, settingsOf(c.foreignFlags))
			return settings
		}
	}
	if err := j.CheckRules(); err != nil {
		return err
	}
	c.stopWatchdog = systemd.Supervise(ctx, monitor.Alive)
	err = c.start(ctx, j.Pipeline)
	if pipeline.Ended(err) {
		meter.Summarise()
		c.endedDespiteSkips = len(j.skipped) > 0
	}
	return errors.Join(append(j.skipped, err)...)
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
