package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"

	"github.com/alecthomas/kong"
	"github.com/dustin/go-humanize"

	"roadstream/internal/clip/wire"
	"roadstream/internal/formats/road"
	"roadstream/internal/media/picture"
	"roadstream/internal/support/usage"
	"roadstream/rules"
)

func validFPS(fps float64) bool { return fps >= 0.001 && fps <= 1000 }

func checkFPS(fps float64) error {
	if !validFPS(fps) {
		return usage.Errorf("--fps must be 0.001 to 1000, not %g", fps)
	}
	return nil
}

func checkStride(stride int) error {
	if stride < 1 || stride > wire.ClipLength {
		return usage.Errorf("--stride must be 1 to %d, not %d", wire.ClipLength, stride)
	}
	return nil
}

// parseSize returns 0 by 0, which is the network's size, if --size is not given.
func parseSize(size string) (width, height int, err error) { return parseSizeFlag("--size", size) }

func parseSizeFlag(flag, size string) (width, height int, err error) {
	if size == "" {
		return 0, 0, nil
	}
	width, height, err = picture.ParseSize(size)
	if err != nil {
		err = usage.Errorf("%s %s: %w", flag, size, err)
	}
	return width, height, err
}

// byteSize is a flag such as 100MB. Its tag least is the smallest size, and its tag zero allows 0 as well.
type byteSize int64

func (b *byteSize) Decode(ctx *kong.DecodeContext) error {
	var text string
	if err := ctx.Scan.PopValueInto("size", &text); err != nil {
		return err
	}
	tag := ctx.Value.Tag
	least, _ := humanize.ParseBytes(tag.Get("least"))
	size, err := humanize.ParseBytes(text)
	if err != nil || size < least && (size > 0 || !tag.Has("zero")) || size > 1<<58 {
		return fmt.Errorf("give a size such as 100MB or 4GiB, and no less than %s", tag.Get("least"))
	}
	*b = byteSize(size)
	return nil
}

type labelFlag struct {
	LabelFile string `placeholder:"FILE" help:"Up to 1,024 labels in place of ROAD's 41, in the order of the scores: a name on each line, JSON, or annotations."`
}

// labels returns otherwise if there is no file.
func (f labelFlag) labels(otherwise *rules.Vocabulary) (*rules.Vocabulary, error) {
	if f.LabelFile == "" {
		return otherwise, nil
	}
	return road.LoadVocabulary(f.LabelFile)
}

// loadRules returns those of ROAD-R's requirements that fit the labels, if there is no path.
func loadRules(labels *rules.Vocabulary, path string) (r *rules.Rules, err error) {
	if path == "" {
		r = labels.Default()
	} else if r, err = labels.Load(path); err != nil {
		return nil, err
	}
	for _, warning := range r.Warnings() {
		slog.Warn(fmt.Sprintf("rules %s: %s", r.Name(), warning))
	}
	return r, nil
}

var errNoRequirements = usage.Errorf("none of ROAD-R's requirements fits these labels; give your own with --rules")

// ifInterrupted replaces the error of work that a signal stopped.
func ifInterrupted(ctx context.Context, err error, message string) error {
	if err != nil && ctx.Err() != nil {
		return errors.New(message)
	}
	return err
}

// printResult prints the value as JSON, or else the text.
func printResult(asJSON bool, value any, text string) error {
	if asJSON {
		return json.NewEncoder(stdout).Encode(value)
	}
	_, err := fmt.Fprint(stdout, text)
	return err
}
