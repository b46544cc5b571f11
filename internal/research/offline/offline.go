// Package offline corrects a detection dump line for line, without the pipeline.
package offline

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"

	"roadstream/correct"
	"roadstream/internal/formats/road"
	"roadstream/rules"
)

// Format is what a corrected dump is written as. A task's format has the task's number.
type Format int

const (
	// Dump has the same lines in the same order.
	Dump Format = iota
	// Task1 is the ROAD-R challenge's pickle of scores.
	Task1
	// Task2 is its pickle of admissible label sets.
	Task2
)

// Job is one dump to correct.
type Job struct {
	Corrector *correct.Corrector
	Threshold float64           // the corrector's
	Labels    *rules.Vocabulary // the corrector's; nil is ROAD's
	Format    Format
	Progress  func(Tally) // called every few thousand boxes
}

// Tally counts what a job has read.
type Tally struct {
	Boxes      int
	Background int // boxes with no score over the threshold
	Corrected  int // boxes with a flip
	Flips      int
	Unscored   int // boxes with an unscored label
}

const (
	progressEvery = 4096 // boxes
	bufferSize    = 1 << 18
)

// Run reads to the end, holding one line at a time.
func (j Job) Run(ctx context.Context, in *road.Reader, out io.Writer) (Tally, error) {
	var tally Tally
	in.Labels = cmp.Or(j.Labels, in.Labels)
	format := encoder{Job: j, in: in}
	buffered := bufio.NewWriterSize(out, bufferSize) // which is out itself, if that is such a buffer
	var record []byte
	if j.Format != Dump {
		record = format.pickle.Begin(nil)
	}
	for line, err := range in.All {
		if err != nil {
			return tally, err
		}
		result, err := j.Corrector.CorrectContext(ctx, line.Scores)
		if err != nil {
			return tally, fmt.Errorf("%s: %w", in.Place(), err)
		}
		j.Corrector.Apply(line.Scores, result)
		record, err = format.box(record, &line, &result)
		if err != nil {
			return tally, fmt.Errorf("%s: %w", in.Place(), err)
		}
		if _, err := buffered.Write(record); err != nil {
			return tally, err
		}
		record = record[:0]
		if tally.add(&line, &result); tally.Boxes%progressEvery == 0 {
			if err := ctx.Err(); err != nil {
				return tally, err
			}
			j.Progress(tally)
		}
	}
	// Ctrl-C also ends a program that feeds a pipe, which looks like the end of the dump.
	if err := ctx.Err(); err != nil {
		return tally, err
	}
	if tally.Boxes == 0 {
		return tally, fmt.Errorf("%s: the dump holds no detections", in.Name())
	}
	if j.Format != Dump {
		record = format.pickle.End(record)
	}
	if _, err := buffered.Write(record); err != nil {
		return tally, err
	}
	return tally, buffered.Flush()
}

func (t *Tally) add(line *road.Line, result *correct.Result) {
	t.Boxes++
	if result.Background {
		t.Background++
	}
	if flips := result.Flipped.Len(); flips > 0 {
		t.Corrected++
		t.Flips += flips
	}
	if slices.ContainsFunc(line.Scores, unscored) {
		t.Unscored++
	}
}

func unscored(score float32) bool { return math.IsNaN(float64(score)) }
