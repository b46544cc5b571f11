package train

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"roadstream/internal/formats/road"
	"roadstream/internal/support/output"
)

// Job is a whole training: from a dataset folder to a file of weights.
type Job struct {
	Options                 // a Rate of 0 is the head's usual one
	Dataset                 string
	Split, Validation, Test string
	FPS                     float64 // for the track head
	Frozen                  Frozen  // without a Model, the track head is trained
	// Settings names all else that the examples depend on. If it changes, they are extracted again.
	Settings string
	Out      string
}

// Run carries on from the state folder, and removes it once the weights are written.
func (j Job) Run(ctx context.Context) (*Result, error) {
	videos, err := ChooseVideos(j.Dataset, j.Split, j.Validation, j.Test)
	if err != nil {
		return nil, err
	}
	inputs := append(road.AnnotationsIn(j.Dataset), j.Frozen.Model)
	var head Head
	free := func() {}
	if j.Frozen.Model == "" {
		j.Rate = cmp.Or(j.Rate, 0.003)
		head, err = TrackHead(videos, j.FPS)
	} else {
		j.Rate = cmp.Or(j.Rate, 0.00003)
		var footage []road.Footage
		footage, err = road.Locate(j.Dataset, slices.Concat(videos.Train, videos.Validation, videos.Test))
		if err != nil {
			return nil, err
		}
		j.Frozen.Footage = map[string]string{}
		for _, f := range footage {
			j.Frozen.Footage[f.Name], inputs = f.Path, append(inputs, f.Path)
		}
		head, free, err = LastLayer(j.Frozen, videos)
	}
	if err != nil {
		return nil, err
	}
	defer free()
	unlock, err := Prepare(j.State, j.Settings, fmt.Sprintln(j.TNorm, j.Alpha, j.Rules.Digest(), j.Epochs, j.Rate), inputs)
	if err != nil {
		return nil, err
	}
	defer unlock()
	slog.Info("training", "videos", len(videos.Train), "validation_videos", len(videos.Validation))
	result, err := Run(ctx, head, videos, j.Options)
	if err != nil {
		return nil, err
	}
	if err := output.WriteWhole(j.Out, result.Weights.WriteSafetensors); err != nil {
		return nil, err
	}
	return result, os.RemoveAll(j.State)
}

// Text gives the figures as tables.
func (r *Result) Text() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintf(table, "The constrained loss has %d requirements.\n", r.Clauses)
	for i, f := range []*Figures{r.Validation, r.Test, r.ExactTest} {
		if f == nil {
			continue
		}
		_, _ = fmt.Fprintf(table, "\n%s, %d examples: mAP %.1f, and %.1f after correction. %.1f%% break a requirement.\nLabel\tTrue\tAP\tPrecision\tRecall\tF1\n",
			[]string{"Validation", "Test", "Test without jitter"}[i], f.Examples, f.MAP, f.CorrectedMAP, f.Violations)
		for _, l := range f.Labels {
			_, _ = fmt.Fprintf(table, "%s\t%d\t%.1f\t%.1f\t%.1f\t%.1f\n", l.Label, l.True, l.AP, l.Precision, l.Recall, l.F1)
		}
	}
	_ = table.Flush() // a Builder cannot fail
	return text.String()
}
