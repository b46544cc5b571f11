package ingest

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"roadstream/internal/formats/road"
	"roadstream/internal/media/address"
)

// CheckDatasets refuses arguments and options that do not go with the dataset folders among them,
// or with there being none.
func (o Options) CheckDatasets(arguments []string) error {
	var others []string
	for _, argument := range arguments {
		_, input := split(argument)
		if !road.IsDataset(input) {
			others = append(others, address.Redact(input))
			continue
		}
		if input != argument {
			return fmt.Errorf("%s is a dataset folder, whose videos keep their own names; --rig can prefix them", input)
		}
		if o.Live {
			return fmt.Errorf("%s is a dataset folder, which --live would play all at once; name the videos that you want", input)
		}
	}
	if o.Split != "" && len(others) == len(arguments) {
		return fmt.Errorf("--split needs a ROAD dataset folder, and there is no road_trainval_v1.0.json or road_test_v1.0.json in %s",
			strings.Join(others, " or "))
	}
	return nil
}

// openDataset returns a source for each video of the split, or none: a score on part of a split
// could be mistaken for the score on all of it.
func openDataset(ctx context.Context, folder string, options Options) ([]*Source, error) {
	slog.Info("checking the dataset", "folder", folder)
	videos, err := road.FindFootage(folder, options.Split)
	if err != nil {
		return nil, err
	}
	options.FPS, options.asStored = options.DatasetFPS, true
	var sources []*Source
	var unreadable []error
	for i, video := range videos {
		options.checked(i, len(videos))
		source, err := openFootage(ctx, video, options)
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if err != nil {
			unreadable = append(unreadable, err)
		}
		sources = append(sources, source)
	}
	if len(unreadable) > 0 {
		return nil, fmt.Errorf("%s: %d of the %d videos to replay cannot be read:\n%w",
			folder, len(unreadable), len(videos), errors.Join(unreadable...))
	}
	sources = options.unheldFiles(sources...)
	shareFingerprint(sources)
	return sources, nil
}

func openFootage(ctx context.Context, video road.Footage, options Options) (*Source, error) {
	name, err := options.fullName(video.Name)
	if err != nil {
		return nil, err
	}
	source, err := openFile(ctx, name, video.Path, options)
	if err != nil {
		return nil, err
	}
	source.origin, source.assumedFPS = video.Path, 0 // ROAD's rate is known
	source.ofDataset, source.file.frames = options.FPS == 0, cmp.Or(video.NumFrames, source.frames)
	// A container's count can be an estimate, so it gets a hundredth of slack.
	if got, want := source.frames, video.NumFrames; got > 0 && want > 0 && max(got-want, want-got) > want/100 {
		slog.Warn("a video's length is not that in the annotations", "path", video.Path, "frames", got, "annotations", want)
	}
	return source, nil
}

// shareFingerprint makes sources resume together or not at all. One that started afresh alone
// would come out after those that follow it.
func shareFingerprint(sources []*Source) {
	hash := sha256.New()
	for _, source := range sources {
		fmt.Fprintln(hash, source.name, source.fingerprint)
	}
	for _, source := range sources {
		source.fingerprint = fmt.Sprintf("%x", hash.Sum(nil))
	}
}
