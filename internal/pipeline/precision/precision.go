// Package precision calibrates a detector for int8 on the user's footage, and reports how far a lower
// precision moves its results.
package precision

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"roadstream/detect"
	"roadstream/ingest"
	"roadstream/internal/clip/wire"
	"roadstream/internal/perception/model/imported"
	"roadstream/internal/perception/nn/inference"
	"roadstream/internal/perception/nn/layer"
	"roadstream/internal/support/output"
)

// clipsBeforeRun is few, since the run waits for them.
const clipsBeforeRun = 4

// Open opens a detector. If int8 has no calibration, it first makes one on the files among the sources.
func Open(ctx context.Context, options detect.Options, sources []*ingest.Source) (*detect.Detector, error) {
	files := slices.DeleteFunc(slices.Clone(sources), (*ingest.Source).Live)
	onCard := !slices.Contains([]inference.Device{"", inference.Auto, inference.CPU}, inference.Device(options.Device)) // where int8 is refused
	if options.Precision == string(layer.Int8) && !onCard && options.Calibration == nil && len(files) > 0 && !imported.Is(options.Model) {
		slog.Info("calibrating int8 on the sources; 'roadstream model calibrate' does this once, and reports the error")
		clips, err := ingest.Sample(ctx, files, max(clipsBeforeRun, len(files)))
		if err == nil {
			options.Calibration, err = detect.Calibrate(ctx, options, slices.Concat(clips...))
		}
		if err != nil {
			return nil, err
		}
	}
	options.Replay = len(files) > 0 && len(files) == len(sources)
	detector, err := detect.Open(ctx, options)
	if err != nil {
		return nil, err
	}
	slog.Info("loaded "+detector.Name(), append([]any{"device", detector.Device()}, inference.Reasons()...)...)
	if options.Precision == string(layer.FP16) && detector.Device() == "cpu" {
		slog.Warn("fp16 is slower than fp32 on the CPU; int8 is the quick one")
	}
	return detector, nil
}

// Footage is what a detector is calibrated or compared on.
type Footage struct {
	Paths         []string
	Clips         int // in all, but at least one from each path
	Width, Height int // 0 is the network's size
}

// sample returns each path's clips, so many times over.
func (f Footage) sample(ctx context.Context, times int) ([][]*wire.Clip, error) {
	sources, skipped, err := ingest.Open(ctx, f.Paths, ingest.Options{FPS: ingest.DefaultFPS, Stride: 6, Quality: 95, Width: f.Width, Height: f.Height})
	if err := errors.Join(append(skipped, err)...); err != nil {
		return nil, err
	}
	return ingest.Sample(ctx, sources, times*max(f.Clips, len(sources)))
}

// Calibrate writes a calibration to path, and judges it on the clips that lie between those it was made from.
func (f Footage) Calibrate(ctx context.Context, options detect.Options, path string) (Report, error) {
	clips, err := f.sample(ctx, 2)
	if err != nil {
		return Report{}, err
	}
	fitted, heldOut := alternate(clips)
	if len(heldOut) == 0 {
		return Report{}, errors.New("the footage is too short: it takes one clip to calibrate, and another to judge the result")
	}
	slog.Info("calibrating", "clips", len(fitted))
	options.Calibration, err = detect.Calibrate(ctx, options, fitted)
	if err != nil {
		return Report{}, err
	}
	content, err := json.Marshal(options.Calibration)
	if err != nil {
		return Report{}, fmt.Errorf("the network's values are not finite on this footage: %w", err)
	}
	if err := output.WriteFile(path, append(content, '\n')); err != nil {
		return Report{}, err
	}
	slog.Info("now give --precision int8 --calibration " + path)
	options.Precision, options.Device, options.GPU = string(layer.Int8), "cpu", 0
	return compare(ctx, options, heldOut)
}

// alternate deals each file's clips to two lists, so that every file has one in the first.
func alternate(files [][]*wire.Clip) (first, second []*wire.Clip) {
	for _, clips := range files {
		for pair := range slices.Chunk(clips, 2) {
			first, second = append(first, pair[0]), append(second, pair[1:]...)
		}
	}
	return first, second
}

// Compare runs the footage in the options' precision and in fp32.
func (f Footage) Compare(ctx context.Context, options detect.Options) (Report, error) {
	clips, err := f.sample(ctx, 1)
	if err != nil {
		return Report{}, err
	}
	return compare(ctx, options, slices.Concat(clips...))
}

func compare(ctx context.Context, options detect.Options, clips []*wire.Clip) (Report, error) {
	slog.Info("comparing "+options.Precision+" with fp32", "clips", len(clips))
	drift, err := detect.Compare(ctx, options, clips)
	return Report{drift, options.Precision}, err
}

// Report is the drift of one precision from fp32.
type Report struct {
	detect.Drift
	precision string
}

func (r Report) String() string {
	if r.Found == 0 {
		return fmt.Sprintf("Nothing to compare: fp32 found %d boxes, and %s none of them.\n", r.Boxes, r.precision)
	}
	return fmt.Sprintf(`Of the %d best boxes in fp32, %s finds %d, and gives %d the same labels.
                           median   95th percentile
a box's most changed score %6.4f   %6.4f
its most moved edge        %5.2f%%   %5.2f%% of the frame
`, r.Boxes, r.precision, r.Found, r.SameLabels, r.Score.Median, r.Score.P95, 100*r.Corner.Median, 100*r.Corner.P95)
}
