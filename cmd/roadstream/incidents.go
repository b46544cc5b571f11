package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"slices"

	"roadstream/event"
	"roadstream/internal/media/footage"
	"roadstream/internal/review/recheck"
	"roadstream/internal/review/report"
	"roadstream/internal/store/eventfile"
	"roadstream/internal/store/verdict"
	"roadstream/internal/support/usage"
	"roadstream/internal/watch"
)

type incidentsCommand struct {
	File   string `arg:"" help:"A .jsonl, .msgpack or .sqlite file, or - for standard input."`
	JSON   bool   `xor:"format" help:"Print a line of JSON for each incident."`
	CSV    bool   `xor:"format" help:"Print CSV, for a spreadsheet."`
	Clips  string `placeholder:"DIR" help:"Write a still and a few seconds of drawn video for each incident into this folder."`
	Score  string `placeholder:"CSV" help:"Score the incidents against this table, whose columns are clip and impact, and count them by the hour elsewhere."`
	Watch  string `placeholder:"FILE" help:"Check the stored drives against these watch rules, and list those incidents in place of the stored ones."`
	Safety bool   `help:"The same for the built-in watch rules, alone or with --watch."`
	Store  bool   `help:"Put the incidents of --watch or --safety in the place of the old ones, in a .sqlite file."`
	handoverFlags
	movedFlags

	filterFlags `group:"filter"`
	Rule        []string          `group:"filter" sep:"none" placeholder:"NAME" help:"Only this rule; may be repeated."`
	Tube        []int             `group:"filter" placeholder:"N" help:"Only these tubes. 0 is our own vehicle."`
	Verdict     []verdict.Verdict `group:"filter" enum:"none,real,false,unsure" placeholder:"VERDICT" help:"Only these verdicts from the review page: ${enum}."`
}

type movedFlags struct {
	Footage string `type:"existingdir" placeholder:"DIR" help:"Where to look for the videos, if they have moved since the run."`
}

func (f movedFlags) finder() *footage.Finder { return &footage.Finder{Folder: f.Footage} }

func (c *incidentsCommand) Run(ctx context.Context, console *console) error {
	wanted, err := c.filter()
	if err != nil {
		return err
	}
	if len(c.Type) > 0 && !slices.ContainsFunc(c.Type, event.Type.OfIncident) {
		return usage.Errorf("--type would leave nothing: an incident is made of a violation and a cleared event, or of an alert and an alert_cleared")
	}
	if err := c.checkFlags(); err != nil {
		return err
	}
	query := report.Query{Filter: wanted, Since: c.Since, Until: c.Until, RuleNames: c.Rule, Tubes: c.Tube, Verdicts: c.Verdict}
	if c.Watch != "" || c.Safety {
		rules, err := watch.Load(c.Watch, c.Safety)
		if err != nil {
			return err
		}
		if !c.Store {
			query.Rules = &rules
		} else if err := recheck.Store(ctx, c.File, query.Scope(), rules); err != nil {
			return err
		}
	}
	if !c.makesClips() {
		signal.Reset() // there is nothing to finish, and a read of standard input cannot be cancelled
	}
	if c.Score != "" {
		return c.score(ctx, query)
	}
	found, unread := report.Read(ctx, c.File, query)
	if unread != nil && len(found.Rows) == 0 {
		return unread
	}
	var unwritten error
	if c.Clips != "" {
		unwritten = found.WriteClips(ctx, c.Clips, c.Blur, c.finder(), func(row int) {
			console.Show(fmt.Sprintf("incident %d of %d", row, len(found.Rows)))
		})
		console.Clear()
	}
	if c.Handover != "" {
		unwritten = errors.Join(unwritten, c.handOver(ctx, console, found))
	}
	if err := c.print(found.Rows); err != nil {
		return err
	}
	switch {
	case len(found.Rows) == 0 && found.Blind():
		slog.Warn("no incident was seen, but the road was not always in view")
	case len(found.Rows) == 0:
		slog.Info("found no incidents")
	case c.Clips != "" && unwritten == nil:
		slog.Info("wrote a still and a clip for each incident", "incidents", len(found.Rows), "folder", c.Clips)
	}
	found.Warn()
	return errors.Join(unread, unwritten)
}

func (c *incidentsCommand) checkFlags() error {
	info, err := os.Stat(c.File)
	switch {
	case c.Score != "" && (c.CSV || c.makesClips() || len(c.Source) > 0 || c.Since != nil || c.Until != nil):
		return usage.Errorf("--score sums up the whole file, so it cannot go with --csv, --clips, --handover, --source, --since or --until")
	case c.makesClips() && (c.File == "-" || err == nil && !info.Mode().IsRegular()):
		return usage.Errorf("--clips and --handover read the events twice, so they need them in a file")
	case c.Score != "" && len(c.Tube)+len(c.Verdict) > 0:
		return usage.Errorf("--score measures the rules, so it cannot go with --tube or --verdict")
	case len(c.Verdict) > 0 && (c.File == "-" || err == nil && !info.Mode().IsRegular()):
		return usage.Errorf("--verdict needs the file of events itself, since verdicts are kept with that")
	case c.Store && c.Watch == "" && !c.Safety:
		return usage.Errorf("--store needs the rules whose incidents it is to store: give --watch or --safety")
	case c.Store && !eventfile.IsDatabase(c.File):
		return usage.Errorf("--store can change only a .sqlite file, not %s", c.File)
	case c.Store && (c.Since != nil && c.Since.Time() == 0 || c.Until != nil && c.Until.Time() == 0):
		return usage.Errorf("--store changes whole drives, so --since and --until must be times, not offsets")
	}
	return c.checkHandover()
}

func (c *incidentsCommand) score(ctx context.Context, query report.Query) error {
	labels, err := report.ReadTruth(c.Score)
	if err != nil {
		return err
	}
	found, err := report.Read(ctx, c.File, query)
	if err != nil { // a lost incident would pass for a miss
		return err
	}
	score, err := found.Score(labels)
	if err != nil {
		return fmt.Errorf("%s: %w", c.Score, err)
	}
	defer found.Warn()
	if c.JSON {
		return json.NewEncoder(stdout).Encode(score)
	}
	return score.WriteTable(stdout)
}

func (c *incidentsCommand) print(rows []*report.Row) error {
	switch {
	case c.JSON:
		return report.WriteJSON(stdout, rows)
	case c.CSV:
		return report.WriteCSV(stdout, rows)
	}
	return report.WriteTable(stdout, rows)
}
