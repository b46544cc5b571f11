package main

import (
	"context"

	"roadstream/ingest"
	"roadstream/internal/store/archive"
)

// inputs are what run was given, once they are open.
type inputs struct {
	sources []*ingest.Source
	skipped []error
	close   func()
}

func (in inputs) names() (names []string) {
	for _, source := range in.sources {
		names = append(names, source.Name())
	}
	return names
}

func (c *runCommand) open(ctx context.Context, options ingest.Options) (inputs, error) {
	if c.Detections == "" {
		sources, skipped, err := ingest.Open(ctx, c.Sources, options)
		return inputs{sources, skipped, func() {}}, err
	}
	if c.FPS == nil {
		options.FPS = 0 // not known
	}
	foreign, err := c.foreign(c.Classes)
	if err != nil {
		return inputs{}, err
	}
	options.Foreign = &foreign
	dump, err := ingest.OpenDump(c.Detections, options)
	if err != nil {
		return inputs{}, err
	}
	return inputs{sources: dump.Sources, close: dump.Close}, nil
}

// openNew is open for an import, if there is one. What that keeps of an unfinished run depends on all that is given.
func (c *runCommand) openNew(ctx context.Context, options ingest.Options, earlier *archive.Archive) (inputs, error) {
	in, err := c.open(ctx, options)
	if err != nil || earlier == nil {
		return in, err
	}
	again, err := earlier.Plan()
	if err == nil && !again {
		return in, nil
	}
	in.close()
	if err != nil {
		return inputs{}, err
	}
	return c.open(ctx, options)
}
