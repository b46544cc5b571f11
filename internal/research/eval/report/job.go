package report

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"

	"roadstream/correct"
	"roadstream/internal/formats/interchange"
	"roadstream/internal/formats/road"
	"roadstream/internal/research/eval"
	"roadstream/rules"
)

// Job is the files of an evaluation, and how to score them.
type Job struct {
	Annotations, Split, Detections string

	Tubes       string // a file of tubes; without one, the detections are linked
	Published   bool   // see eval.Linking
	FPS         float64
	RateAssumed bool // the user did not give FPS

	Labels  *rules.Vocabulary   // nil is that of the annotations
	Foreign interchange.Reading // how to read detections that are no dump

	// Correction reads the requirements and the weights, once the labels are known.
	Correction   func(*rules.Vocabulary) (correct.Options, error)
	WeightsFile  string // where the weights came from, if there are any
	NeedsWeights bool   // fail early if the split can give none
	TryPolicies  bool   // for the page; this takes far longer than the rest

	Status func(line string)
}

// Run reads the files and scores them. It writes nothing.
func (j Job) Run(ctx context.Context) (*Report, error) {
	j.Status("reading " + j.Annotations)
	annotations, err := road.LoadAnnotationsAs(j.Annotations, j.Labels)
	if err != nil {
		return nil, err
	}
	split, classes, tubes, err := j.readTruth(annotations)
	if err != nil {
		return nil, err
	}
	options, err := j.Correction(annotations.Vocabulary)
	if err != nil {
		return nil, err
	}
	corrector, err := correct.NewContext(ctx, options)
	if err != nil {
		return nil, err
	}
	detections, err := j.readDetections(ctx, annotations.Vocabulary)
	if err != nil {
		return nil, err
	}
	videos := detections.WithTruth(split)
	if cover := eval.Cover(videos); j.NeedsWeights && (cover.TrueBoxes == 0 || cover.Covered == 0) {
		return nil, fmt.Errorf("no weights can be had: %s has %d true boxes, and %d annotated frames with a detection", j.Split, cover.TrueBoxes, cover.Covered)
	}
	if tubes == nil {
		if j.RateAssumed {
			j.warnOfRate(videos)
		}
		j.Status("linking tubes")
		tubes, err = eval.Link(ctx, videos, classes, eval.Linking{Corrector: corrector, Labels: annotations.Vocabulary, FPS: j.FPS, Published: j.Published})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", j.Detections, err)
		}
	}

	j.Status("scoring")
	r := &Report{Split: j.Split, Detections: filepath.Base(j.Detections), Tubes: j.describeTubes(options)}
	r.Result, err = eval.Evaluate(ctx, videos, classes, tubes, options.Rules, options.Threshold)
	if err != nil {
		return nil, err
	}
	warnOfGaps(r.Coverage)
	if !j.TryPolicies {
		return r, nil
	}
	if j.WeightsFile == "" {
		options.Weights = r.Weights()
	} else {
		r.WeightsFile = filepath.Base(j.WeightsFile)
	}
	r.Policies, err = eval.ComparePolicies(ctx, videos, options, func(done, total int) {
		j.Status(fmt.Sprintf("trying each policy at each threshold: %d of %d", done+1, total))
	})
	return r, err
}

func (j Job) readTruth(annotations *road.Annotations) ([]*road.Video, []eval.Class, eval.Tubes, error) {
	split, splitErr := annotations.Split(j.Split)
	classes, classErr := eval.Classes(annotations)
	if err := errors.Join(splitErr, classErr); err != nil {
		return nil, nil, nil, fmt.Errorf("%s: %w", j.Annotations, err)
	}
	tubes, err := j.loadTubes(annotations, split)
	return split, classes, tubes, err
}

// loadTubes returns nil without --tubes.
func (j Job) loadTubes(annotations *road.Annotations, split []*road.Video) (eval.Tubes, error) {
	if j.Tubes == "" {
		return nil, nil
	}
	given, err := annotations.LoadTubes(j.Tubes)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(split, func(v *road.Video) bool { return len(given[v.Name]) > 0 }) {
		slog.Warn("no tube is in a video of the split", "file", j.Tubes, "split", j.Split)
	}
	labels, has := annotations.Vocabulary, map[string]bool{}
	for _, tubes := range given {
		for _, t := range tubes {
			if t.Label < labels.Len() {
				has[labels.Group(t.Label)] = true
			}
		}
	}
	for label := range labels.Len() {
		if group := labels.Group(label); !has[group] {
			slog.Warn("a group has no tubes, so its video-AP is 0", "file", j.Tubes, "group", group)
			has[group] = true
		}
	}
	return eval.ListedTubes(given), nil
}

func (j Job) describeTubes(options correct.Options) string {
	if j.Tubes != "" {
		return "from " + filepath.Base(j.Tubes)
	}
	how := fmt.Sprintf("linked at %g frames/s, with the policy %s at θ = %g", j.FPS, options.Policy, options.Threshold)
	if j.Published {
		how += ", and cut to the intervals in which each label is published"
	}
	return how
}

func (j Job) readDetections(ctx context.Context, labels *rules.Vocabulary) (eval.Detections, error) {
	file, converted, err := j.Foreign.OpenAsDump(j.Detections)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var detections eval.Detections
	var dumped *rules.Vocabulary
	err = road.ReadFile(file, func(reader *road.Reader) (err error) {
		if !converted {
			reader.Labels, reader.OrROAD = labels, true
		}
		detections, err = eval.Collect(ctx, reader, func(lines int) {
			j.Status(fmt.Sprintf("reading %s: %s lines", j.Detections, comma(lines)))
		})
		dumped = reader.Labels
		return err
	})
	if err == nil && dumped != labels {
		slog.Warn("the dump has ROAD's 41 scores, so they are matched to the labels by name, and the other labels are unscored", "file", j.Detections)
		detections.Relabel(labels)
	}
	if err == nil && len(detections) == 0 {
		err = fmt.Errorf("%s: the dump holds no detections", j.Detections)
	}
	return detections, err
}

// warnOfRate keeps quiet about a dump that has every frame, as those of ROAD's own videos do.
func (j Job) warnOfRate(videos []eval.Video) {
	if slices.ContainsFunc(videos, func(v eval.Video) bool { _, sampled := v.LookedAt(j.FPS); return sampled }) {
		slog.Warn("the dump skips frames, so its videos may be faster than the rate that is assumed; give theirs with --fps", "fps", j.FPS)
	}
}

// warnOfGaps points out a dump of another split, or of too few frames, whose low AP would mislead.
func warnOfGaps(c eval.Coverage) {
	if c.TrueBoxes == 0 {
		slog.Warn("the split has no true boxes, so every AP is 0; only the violations mean anything")
	}
	if len(c.Missing) > 0 {
		slog.Warn("some videos of the split have no detections", "videos", strings.Join(c.Missing, ", "))
	}
	if c.Covered*4 < c.Annotated*3 {
		slog.Warn("detections cover few of the annotated frames, and true boxes in the others count as missed",
			"covered", c.Covered, "annotated", c.Annotated)
	}
}
