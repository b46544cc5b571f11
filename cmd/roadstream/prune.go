package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/term"

	"roadstream/internal/store/eventdb"
	"roadstream/internal/store/eventfile"
	"roadstream/internal/support/output"
	"roadstream/internal/support/progress"
	"roadstream/internal/support/usage"
)

type pruneCommand struct {
	File       string `arg:"" type:"existingfile" help:"A .sqlite file."`
	OlderThan  age    `required:"" placeholder:"AGE" help:"Prune the drives that were both filmed and imported longer ago than this, such as 90d or 36h."`
	TrustClock bool   `help:"Go by the footage's own time alone, however recently it was imported."`
	DryRun     bool   `xor:"answer" help:"Print what would be dropped, and change nothing."`
	Yes        bool   `xor:"answer" env:"-" help:"Do not ask first."`
}

// age is a duration that may be given in days.
type age time.Duration

func (a *age) UnmarshalText(text []byte) error {
	length, err := time.ParseDuration(string(text))
	if days, found := strings.CutSuffix(string(text), "d"); found {
		var count int64
		count, err = strconv.ParseInt(days, 10, 17) // more would overflow
		length = time.Duration(count) * 24 * time.Hour
	}
	if err != nil || length < 0 {
		return fmt.Errorf("%q is not an age, such as 90d or 36h", text)
	}
	*a = age(length)
	return nil
}

func (c *pruneCommand) Run(ctx context.Context, console *console) error {
	if !eventfile.IsDatabase(c.File) {
		return usage.Errorf("prune can change only a .sqlite file, not %s", c.File)
	}
	var claims output.Claims
	defer claims.Release()
	if !c.DryRun {
		if err := claims.Add(c.File); err != nil {
			return err
		}
	}
	plan, err := c.plan()
	if err != nil {
		return fmt.Errorf("%s: %w", c.File, err)
	}
	if len(plan) == 0 {
		slog.Info("there is nothing to prune")
		return nil
	}
	if err := printPlan(plan); err != nil || c.DryRun {
		return err
	}
	if err := c.confirm(ctx); err != nil {
		return err
	}
	return c.prune(ctx, plan, console.Meter())
}

// plan returns the runs to prune, and tells of the others whose footage is old enough.
func (c *pruneCommand) plan() (plan []eventdb.Pruning, err error) {
	db, err := eventdb.OpenReader(c.File)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	old, err := db.PlanPruning(time.Now().Add(-time.Duration(c.OlderThan)), c.TrustClock)
	recent := 0
	for _, p := range old {
		switch p.Spared {
		case "":
			plan = append(plan, p)
		case eventdb.StoredRecently:
			recent++
		default:
			slog.Warn("a drive is left alone, as "+p.Spared, "source", p.Source, "run", p.Run)
		}
	}
	if recent > 0 {
		slog.Warn("some drives whose footage is old, or has no time, are left alone, as they were imported or upgraded "+
			"more recently; if the cameras' clocks were right, give --trust-clock", "drives", recent)
	}
	return plan, err
}

func printPlan(plan []eventdb.Pruning) error {
	table := tabwriter.NewWriter(stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "SOURCE\tFILMED (UTC)\tFRAMES\tTO DROP")
	var frames int
	var bytes uint64
	for _, p := range plan {
		filmed := "unknown"
		if p.Began != 0 {
			filmed = time.UnixMicro(p.Began).UTC().Format("2006-01-02 15:04")
		}
		fmt.Fprintf(table, "%s\t%s\t%d\t%d\n", progress.Printable(p.Source), filmed, p.Frames, p.Drop)
		frames, bytes = frames+p.Drop, bytes+p.Bytes
	}
	fmt.Fprintf(table, "\nThis drops %d frame events, about %s, for good. Each drive keeps its other events, its route, and\n"+
		"the frames within %d s of an incident. It can no longer be checked against other rules.\n",
		frames, humanize.Bytes(bytes), eventdb.PruneMargin)
	return table.Flush()
}

func (c *pruneCommand) confirm(ctx context.Context) error {
	if c.Yes {
		return nil
	}
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		return usage.Errorf("nothing was dropped: there is no terminal to ask on, so give --yes")
	}
	fmt.Fprint(os.Stderr, "Drop them? [y/N] ")
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answers:
		if answer == "y" || answer == "yes" {
			return nil
		}
	case <-ctx.Done():
	}
	return errors.New("nothing was dropped")
}

func (c *pruneCommand) prune(ctx context.Context, plan []eventdb.Pruning, meter *progress.Meter) error {
	before := sizeOf(c.File)
	db, err := eventdb.Open(c.File)
	if err != nil {
		return fmt.Errorf("%s: %w", c.File, err)
	}
	for i, p := range plan {
		meter.Count("pruning", i, len(plan))
		if err = ctx.Err(); err == nil {
			err = db.Prune(p)
		}
		if err != nil {
			err = ifInterrupted(ctx, err, "interrupted")
			err = fmt.Errorf("%s: pruned %d of %d drives, and the same command does the rest: %w", c.File, i, len(plan), err)
			break
		}
	}
	if err := errors.Join(err, db.Close()); err != nil {
		return err
	}
	slog.Info("pruned", "drives", len(plan), "size_before", before, "size", sizeOf(c.File))
	return nil
}

func sizeOf(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return "unknown"
	}
	return humanize.Bytes(uint64(info.Size()))
}
