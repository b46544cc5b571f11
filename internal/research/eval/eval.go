// Package eval scores detections with the metrics of ROAD (Singh et al., 2022) and ROAD-R
// (Giunchiglia et al., 2022). It works on scores in memory, and opens no file.
// docs/research.md defines each figure.
package eval

import (
	"cmp"
	"context"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"roadstream/rules"
)

// Result is every figure for one split.
type Result struct {
	Classes      []Class
	Frame, Video []AP // one for each class
	Coverage     Coverage

	Rules      *rules.Rules
	Violations []Violations // one for each of Thresholds
	InUse      Violations   // at the threshold in use, which may be another

	Policies []PolicySweep // left for the caller, since ComparePolicies takes far longer than the rest
}

// Evaluate scores the videos' boxes and tubes, and counts how often the boxes break the requirements.
func Evaluate(ctx context.Context, videos []Video, classes []Class, tubes Tubes, requirements *rules.Rules, threshold float64) (*Result, error) {
	r := &Result{Classes: classes, Coverage: Cover(videos), Rules: requirements}
	var err error
	r.Frame, err = FrameAP(ctx, videos, classes)
	if err != nil {
		return nil, err
	}
	r.Video, err = VideoAP(ctx, videos, classes, tubes)
	if err != nil {
		return nil, err
	}
	thresholds := slices.Clone(Thresholds[:])
	if !slices.Contains(thresholds, threshold) {
		thresholds = append(thresholds, threshold)
	}
	violations, err := CountViolations(ctx, videos, requirements, thresholds...)
	if err != nil {
		return nil, err
	}
	r.Violations, r.InUse = violations[:len(Thresholds)], violations[slices.Index(thresholds, threshold)]
	return r, nil
}

// Weights returns each label's frame-AP at IoU 0.5, from 0 to 1, as correct.Options takes them.
func (r *Result) Weights() []float64 {
	weights := make([]float64, r.Rules.Vocabulary().Len())
	for label := range weights {
		weights[label] = r.Frame[label].At[0] / 100
	}
	return weights
}

// inParallel returns the results of jobs 0 to n-1. It starts no more once one has failed, or ctx has ended.
func inParallel[T any](ctx context.Context, n int, job func(i int) (T, error)) ([]T, error) {
	results := make([]T, n)
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := 0; i < n && running.Err() == nil; i++ {
		group.Go(func() (err error) {
			results[i], err = job(i)
			return err
		})
	}
	return results, cmp.Or(group.Wait(), ctx.Err())
}
