package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"

	"roadstream/detect"
	"roadstream/ingest"
	"roadstream/internal/pipeline"
	"roadstream/internal/store/archive"
	"roadstream/internal/support/usage"
	"roadstream/sink"
)

// job is a pipeline, with the inputs that run has opened for it.
type job struct {
	pipeline.Pipeline
	sources []*ingest.Source
	skipped []error
	dump    *ingest.Dump
}

func (j *job) names() (names []string) {
	for _, source := range j.sources {
		names = append(names, source.Name())
	}
	return names
}

func (j *job) closeInputs() {
	if j.dump != nil {
		j.dump.Close()
		j.dump = nil
	}
}

// openRun opens a replay or a live run. A replay can be made again, so it replaces a file. What a camera saw
// cannot, so it is added.
func (c *runCommand) openRun(ctx context.Context, console *console, options ingest.Options, j *job) (err error) {
	var given archive.Inputs
	options.Held = &given
	if err := c.openInputs(ctx, options, j); err != nil {
		return err
	}
	j.Replace = !options.OpenedLive(c.Sources, j.sources)
	if j.Targets, err = c.targets(ctx, console, "run", j.Replace, j.Replace); err != nil {
		return err
	}
	names := j.names()
	if err := sink.Claim(j.Targets, names); err != nil || !j.Replace {
		return err
	}
	rotation, _ := c.rotation() // targets has checked it
	err = cmp.Or(sink.CheckReplaceable(c.Out, names, rotation), sink.CheckNothingJudged(c.Out, names),
		given.CheckReplaceable(sink.Setups(c.Out, names)), sink.CheckNothingOwed(j.Targets))
	if err != nil {
		return errors.Join(append(j.skipped, err)...)
	}
	return nil
}

// openImport opens the outputs first, since they say which footage to pass over.
func (c *runCommand) openImport(ctx context.Context, console *console, options ingest.Options, j *job) (err error) {
	if j.Targets, err = c.targets(ctx, console, "run", true, false); err != nil {
		return err
	}
	if j.Archive, err = sink.OpenArchive(j.Targets); err != nil {
		return err
	}
	options.Held, j.Replace, j.Archive.Redo = j.Archive, true, c.Redo
	j.Archive.HasRoadModel = sync.OnceValue(func() bool {
		return detect.HasRoadModel(ctx, detect.Options{RoadFolder: c.RoadModel, Progress: console.Stderr})
	})
	if err = c.openInputs(ctx, options, j); err == nil && j.Archive.Plan() {
		slog.Info("a part of a drive is to be imported again; listing the footage once more, to keep that drive in one piece")
		j.closeInputs()
		err = c.openInputs(ctx, options, j)
	}
	if err == nil && len(j.Watch.Rules) == 0 {
		err = j.Archive.CheckWatched()
	}
	if err != nil {
		return err
	}
	if options.OpenedLive(c.Sources, j.sources) {
		return usage.Errorf("--append is for files, and a run with a camera adds to its outputs without it; " +
			"give the files in a run of their own")
	}
	return sink.Claim(j.Targets, j.names())
}

func (c *runCommand) openInputs(ctx context.Context, options ingest.Options, j *job) (err error) {
	if c.Detections == "" {
		j.sources, j.skipped, err = ingest.Open(ctx, c.Sources, options)
	} else if j.dump, err = c.openDump(options); err == nil {
		j.sources = j.dump.Sources
	}
	if err != nil {
		return err
	}
	return sink.CheckPaths(c.Out, j.names(), c.Detections, c.Rules, c.Watch)
}

func (c *runCommand) openDump(options ingest.Options) (*ingest.Dump, error) {
	if c.FPS == nil {
		options.FPS = 0 // not known
	}
	foreign, err := c.foreign(c.Classes)
	if err != nil {
		return nil, err
	}
	options.Foreign = &foreign
	return ingest.OpenDump(c.Detections, options)
}
