package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"

	"roadstream/internal/media/address"
	"roadstream/internal/media/footage"
	"roadstream/internal/media/render"
	"roadstream/internal/store/eventfile"
	"roadstream/internal/support/output"
	"roadstream/internal/support/usage"
)

type renderCommand struct {
	Events string `arg:"" help:"A .jsonl, .msgpack or .sqlite file, or - for standard input."`
	Video  string `arg:"" optional:"" help:"The video file or folder of frames that the events are of. By default, the footage that they name."`
	Out    string `required:"" placeholder:"FILE.mp4" help:"The file to write."`
	Source string `placeholder:"NAME" help:"Whose events to draw. By default, the only source, or the one named like the video."`
	movedFlags
}

func (c *renderCommand) Run(ctx context.Context, console *console) error {
	switch {
	case !strings.EqualFold(filepath.Ext(c.Out), ".mp4"):
		return usage.Errorf("--out must end in .mp4, not %s", c.Out)
	case address.IsCamera(c.Video):
		return usage.Errorf("render needs a file, not a camera")
	}
	if err := output.Check(c.Out, c.Video, c.Events); err != nil {
		return err
	}
	err := c.render(ctx, func(frame, frames int) { console.Show(fmt.Sprintf("frame %d of %d", frame, max(frame, frames))) })
	console.Clear()
	if err == nil {
		slog.Info("rendered", "file", c.Out)
	}
	return ifInterrupted(ctx, err, "interrupted, and nothing was written")
}

func (c *renderCommand) render(ctx context.Context, progress render.Progress) error {
	name := strings.TrimSuffix(filepath.Base(c.Video), filepath.Ext(c.Video))
	if c.Video == "" {
		name = ""
	}
	reader := eventfile.Reader{BeforeRead: func() error { return context.Cause(ctx) }}
	if runs := eventfile.RunsOf(c.Events, cmp.Or(c.Source, name)); len(runs) > 0 {
		reader.Query.Runs = runs[len(runs)-1:]
	}
	timeline, err := render.Collect(reader.Read(c.Events), c.Source, name)
	if err == nil && timeline.Setup.IsPruned() {
		slog.Warn("this run is pruned, so away from its incidents it has few boxes to draw, or none")
	}
	card := &footage.Finder{Folder: c.Video}
	switch {
	case err != nil:
		return err
	case c.Video == "":
		return render.Drive(ctx, timeline, c.finder(), c.Out, progress)
	case card.HasAny(timeline.Setup):
		return render.Drive(ctx, timeline, card, c.Out, progress)
	}
	return render.Video(ctx, timeline, c.Video, c.Out, progress)
}
