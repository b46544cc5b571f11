package offline

import (
	"bufio"
	"context"
	"io"
	"log/slog"
	"os"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/term"

	"roadstream/internal/formats/road"
	"roadstream/internal/support/output"
	"roadstream/internal/support/progress"
)

// RunFile corrects a dump into a file, which appears whole or not at all, and logs the tally.
// A path of - is standard input or output. It refuses to replace the dump or any of the other inputs.
func (j Job) RunFile(ctx context.Context, from, to string, console *progress.Console, otherInputs ...string) (err error) {
	in := os.Stdin
	if from != "-" {
		in, err = os.Open(from)
		if err != nil {
			return err
		}
		defer func() { _ = in.Close() }()
	}
	began, meter := time.Now(), console.Meter()
	j.Progress = func(tally Tally) { meter.Reading(in, humanize.Comma(int64(tally.Boxes))+" boxes") }
	var tally Tally
	fill := func(out io.Writer) (err error) {
		defer console.Clear()
		buffered := bufio.NewWriterSize(out, bufferSize)
		source := io.Reader(in)
		if info, err := in.Stat(); err == nil && !info.Mode().IsRegular() {
			source = flushingReader{interruptible(ctx, in), buffered}
		}
		reader := road.NewReader(source, in.Name())
		defer reader.LogWarnings()
		tally, err = j.Run(ctx, reader, buffered)
		return err
	}
	if to == "-" && term.IsTerminal(int(os.Stdout.Fd())) {
		err = fill(console.Above(os.Stdout))
	} else if to == "-" {
		err = fill(os.Stdout)
	} else {
		if err := output.Check(to, append(otherInputs, in.Name())...); err != nil {
			return err
		}
		err = output.WriteWhole(to, fill)
	}
	if err != nil {
		return err
	}
	slog.Info("corrected with "+j.Corrector.String(), "boxes", tally.Boxes, "background", tally.Background,
		"changed", tally.Corrected, "flips", tally.Flips, "took", time.Since(began).Round(time.Millisecond))
	if tally.Unscored > 0 && j.Format != Dump {
		slog.Warn("a submission has unscored labels as off, so the challenge may find requirements broken", "boxes", tally.Unscored)
	}
	return nil
}
