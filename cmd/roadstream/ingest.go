package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // for --timezone, where the machine has no zones

	"roadstream/ingest"
	"roadstream/internal/pipeline"
	"roadstream/internal/support/progress"
	"roadstream/internal/support/usage"
)

type ingestCommand struct {
	Sources     []string `arg:"" name:"source" sep:"none" help:"A video file, a card or other folder of videos, a folder of numbered frames, a ROAD dataset folder, an RTSP or HTTP URL, or /dev/videoN; NAME=SOURCE names it."`
	Backbone    string   `enum:",C2D,I3D,RCN,RCLSTM,RCGRU,SlowFast" default:"" placeholder:"NAME" help:"Cut a dataset as 3D-RetinaNet's authors do for this backbone, as run does by itself."`
	ingestFlags `group:"ingest"`
	natsFlags   `group:"nats"`
}

func (c *ingestCommand) Run(ctx context.Context, console *console) error {
	if err := c.require(); err != nil {
		return err
	}
	options, err := c.ingestOptions(c.Sources)
	if err != nil {
		return err
	}
	options.Progress = console.Meter()
	sources, skipped, err := ingest.Open(ctx, c.Sources, options)
	if err != nil {
		return err
	}
	warnOf(skipped)
	c.cutFor(c.Backbone, sources)
	if err := c.keepClips(sources, nil); err != nil {
		return err
	}
	b, err := c.connect(ctx, "ingest")
	if err != nil {
		return err
	}
	defer b.Close()
	meter := progress.OfSources(console, sources)
	err = c.stage(sources, meter).Run(ctx, b)
	if pipeline.Ended(err) {
		meter.Summarise()
	}
	return errors.Join(append(skipped, err)...)
}

func warnOf(skipped []error) {
	for _, err := range skipped {
		slog.Warn("skipping a source", "error", err)
	}
}

type ingestFlags struct {
	Split     string    `placeholder:"NAME" help:"Which videos of a ROAD dataset folder to replay, such as val_3. By default, all."`
	FPS       *float64  `setting:"fps" name:"fps" placeholder:"12" help:"Frames to take each second; 0 takes every frame, and is the default for a dataset. Folders of frames and dumps are taken to be at this rate."`
	SourceFPS float64   `setting:"source-fps" name:"source-fps" placeholder:"RATE" help:"The frame rate of footage without timestamps, such as a raw .hevc file or a folder of frames."`
	Stride    *int      `setting:"stride" placeholder:"6" help:"Frames from one clip's start to the next, 1 to 8. By default 6, but a dataset is cut for 3D-RetinaNet as its authors cut it."`
	Size      string    `setting:"size" placeholder:"WxH" help:"The frames' size. By default, that of the network: 682x512 for 4:3."`
	Quality   string    `setting:"quality" default:"95" help:"JPEG quality between the stages, 1 to 100, or lossless."`
	StartTime time.Time `setting:"start-time" placeholder:"TIME" help:"When a file's first frame was captured, such as 2026-03-01T09:30:00Z. It overrides GPS, the name and creation_time."`
	Timezone  string    `setting:"timezone" placeholder:"ZONE" help:"The zone of the times in files' names, such as Europe/London, UTC or +01:00. By default, this machine's."`
	Rig       string    `setting:"rig" placeholder:"NAME" help:"Puts NAME- before every source's name."`
	Window    *int      `placeholder:"4" help:"Clips that a source may have in flight. Keep it above the number of detect workers. In a run of files, it grows with --in-flight."`

	Live          bool          `help:"Play files in real time, as a camera would."`
	MaxLag        time.Duration `default:"2s" help:"How far behind a live source may fall before it sheds its oldest clips."`
	CameraTimeout time.Duration `default:"10s" help:"How long a camera may take to open, or to give a frame, before it is offline."`

	cameraFlags
	gpsFlags
	clipsFlags

	own []ownSettings // of the sources in --config
}

// sourceOptions are those that do not depend on which sources there are.
func (f ingestFlags) sourceOptions() (options ingest.Options, err error) {
	options = ingest.Options{
		FPS: ingest.DefaultFPS, SourceFPS: f.SourceFPS, Stride: *cmp.Or(f.Stride, new(6)), Start: f.StartTime, Rig: f.Rig, Split: f.Split,
		Live: f.Live, MaxLag: f.MaxLag, Timeout: f.CameraTimeout,
	}
	if f.FPS != nil {
		options.FPS, options.DatasetFPS = *f.FPS, *f.FPS
	}
	switch {
	case options.FPS != 0 && !validFPS(options.FPS):
		return options, usage.Errorf("--fps must be 0, or 0.001 to 1000, not %g", options.FPS)
	case f.SourceFPS != 0 && !validFPS(f.SourceFPS):
		return options, usage.Errorf("--source-fps must be 0.001 to 1000, not %g", f.SourceFPS)
	case f.Window != nil && (*f.Window < 1 || *f.Window > pipeline.MaxWindow):
		return options, usage.Errorf("--window must be 1 to %d, not %d", pipeline.MaxWindow, *f.Window)
	case f.MaxLag <= 0:
		return options, usage.Errorf("--max-lag must be more than 0, not %v", f.MaxLag)
	case f.CameraTimeout <= 0:
		return options, usage.Errorf("--camera-timeout must be more than 0, not %v", f.CameraTimeout)
	}
	if err := checkStride(options.Stride); err != nil {
		return options, err
	}
	if f.Quality != "lossless" {
		options.Quality, err = strconv.Atoi(f.Quality)
		if err != nil || options.Quality < 1 || options.Quality > 100 {
			return options, usage.Errorf("--quality must be 1 to 100 or lossless, not %q", f.Quality)
		}
	}
	options.Width, options.Height, err = parseSize(f.Size)
	if err != nil {
		return options, err
	}
	options.Zone, err = parseZone(f.Timezone)
	if err != nil {
		return options, err
	}
	options.Cameras, err = f.cameras()
	if err != nil {
		return options, err
	}
	options.Certificates, err = f.certificates()
	return options, err
}

func (f ingestFlags) ingestOptions(sources []string) (options ingest.Options, err error) {
	if options, err = f.sourceOptions(); err != nil {
		return options, err
	}
	options.Receiver, err = f.receiver(options, sources)
	if err != nil {
		return options, err
	}
	options.Own = map[string]ingest.Options{}
	for _, own := range f.own {
		if options.Own[own.argument], err = own.over(f).sourceOptions(); err != nil {
			return options, own.places.locate(err)
		}
	}
	if err := options.CheckDatasets(sources); err != nil {
		return options, usage.Errorf("%w", err)
	}
	return options, nil
}

// cutFor gives a dataset's videos a backbone's published clips, unless the user has chosen a stride.
func (f ingestFlags) cutFor(backbone string, sources []*ingest.Source) {
	if backbone == "" || f.Stride != nil {
		return
	}
	cut := false
	for _, source := range sources {
		cut = source.CutFor(backbone) || cut
	}
	if cut {
		slog.Info("cutting the dataset's clips as its authors do for " + backbone)
	}
}

func parseZone(name string) (*time.Location, error) {
	for _, layout := range []string{"-07:00", "-0700", "-07"} {
		if at, err := time.Parse(layout, strings.TrimPrefix(name, "UTC")); err == nil {
			_, offset := at.Zone()
			return time.FixedZone(name, offset), nil
		}
	}
	zone, err := time.LoadLocation(cmp.Or(name, "Local"))
	if err != nil {
		return nil, usage.Errorf("--timezone must be a zone such as Europe/London, or an offset such as +01:00, not %q", name)
	}
	return zone, nil
}

func (f ingestFlags) stage(sources []*ingest.Source, meter *progress.Sources) pipeline.Ingest {
	in := pipeline.Ingest{Window: *cmp.Or(f.Window, new(0))}
	in.Settings = func(name string) map[string]string { return f.settingsFor(name, sources) }
	in.Progress = func(source pipeline.Source, frame int) { meter.Note(source.Name(), frame) }
	for _, source := range sources {
		in.Sources = append(in.Sources, source)
	}
	return in
}

// settingsFor gives a source's own values. One that an import passes over is not among those opened,
// and is told by the words in its name.
func (f ingestFlags) settingsFor(name string, opened []*ingest.Source) map[string]string {
	at := slices.IndexFunc(opened, func(source *ingest.Source) bool { return source.Name() == name && !source.Detected() })
	isNamed := func(word string) bool { return strings.Contains("-"+name+"-", "-"+word+"-") }
	for _, own := range f.own {
		if at >= 0 && own.argument == opened[at].Argument() || at < 0 && isNamed(own.name) {
			f = own.over(f)
			break
		}
	}
	cameras, _ := f.cameras() // ingestOptions has checked them
	fov := cameras.Default.FOV
	for word, degrees := range cameras.FOVs {
		if isNamed(word) {
			fov = degrees
		}
	}
	if at >= 0 {
		fov = opened[at].FOV()
	}
	settings := settingsOf(f)
	if delete(settings, "fov"); fov != 0 {
		settings["fov"] = strconv.FormatFloat(fov, 'g', -1, 64)
	}
	if zone, _ := time.Date(2026, 1, 1, 0, 0, 0, 0, time.Local).Zone(); f.Timezone == "" && zone != "UTC" {
		settings["timezone"] = zone + ", the machine's"
	}
	return settings
}
