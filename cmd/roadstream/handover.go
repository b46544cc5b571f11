package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"

	"roadstream/internal/review/handover"
	"roadstream/internal/review/report"
	"roadstream/internal/support/output"
	"roadstream/internal/support/usage"
)

type handoverFlags struct {
	Handover string `placeholder:"FILE.html" help:"Write the incidents, with their clips, verdicts and notes, as one file that plays in any browser."`
	Blur     bool   `help:"In --handover and --clips, blur the heads and number plates of the agents that were found."`
	Timezone string `placeholder:"ZONE" help:"The zone of the times in --handover, such as Europe/London, UTC or +01:00. By default, this machine's."`
}

// makesClips reports whether the command reads footage, and so reads the events twice.
func (c *incidentsCommand) makesClips() bool { return c.Clips != "" || c.Handover != "" }

func (c *incidentsCommand) checkHandover() error {
	switch {
	case c.Blur && !c.makesClips():
		return usage.Errorf("--blur needs pictures to blur: give --handover or --clips")
	case c.Handover == "":
		return nil
	case !slices.Contains([]string{".html", ".htm"}, strings.ToLower(filepath.Ext(c.Handover))):
		return usage.Errorf("--handover must end in .html, not %s", c.Handover)
	}
	if _, err := parseZone(c.Timezone); err != nil {
		return err
	}
	return output.Check(c.Handover, c.File)
}

func (c *incidentsCommand) handOver(ctx context.Context, console *console, found *report.Report) error {
	zone, err := parseZone(c.Timezone)
	if err != nil {
		return err
	}
	options := handover.Options{Blur: c.Blur, Zone: zone, Finder: c.finder(), Progress: func(item, items int) {
		console.Show(fmt.Sprintf("item %d of %d", item, items))
	}}
	items, lacking, err := found.WriteHandover(ctx, c.Handover, options)
	console.Clear()
	switch {
	case errors.Is(err, handover.ErrTooMany):
		return fmt.Errorf("%w; choose fewer, as with --severity, --since or --source", err)
	case err != nil:
		return ifInterrupted(ctx, err, "interrupted, and "+c.Handover+" was not written")
	case lacking > 0:
		return fmt.Errorf("%s is written, but %d of its %d items lack their still or their clip", c.Handover, lacking, items)
	}
	slog.Info("wrote the hand-over", "items", items, "file", c.Handover)
	return nil
}
