package ingest

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"roadstream/event"
	"roadstream/internal/clip/wire"
)

// Sample returns at most count clips, spread evenly over some files, in a list for each file.
func Sample(ctx context.Context, sources []*Source, count int) (clips [][]*wire.Clip, err error) {
	clips = make([][]*wire.Clip, len(sources))
	for i, source := range sources {
		if source.live || source.Detected() {
			return nil, fmt.Errorf("%s is not a video file or a folder of frames", source.name)
		}
		share, taken := count*(i+1)/len(sources)-count*i/len(sources), 0
		for clip := range source.Clips(ctx, 1) {
			if taken == share {
				break
			}
			if clip.Status != nil && clip.Status.State == event.Failed && taken == 0 {
				return nil, errors.New(clip.Status.Detail)
			}
			if n := len(clip.Frames); n > 0 && clip.Frames[n-1].At.Number*2*share >= (2*taken+1)*source.frames {
				clips[i], taken = append(clips[i], clip), taken+1
			}
		}
	}
	if len(slices.Concat(clips...)) == 0 && ctx.Err() == nil {
		return nil, errors.New("the footage has no frames")
	}
	return clips, context.Cause(ctx)
}
