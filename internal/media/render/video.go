package render

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"os"
	"path/filepath"

	"roadstream/internal/media/decode"
	"roadstream/internal/media/footage"
	"roadstream/internal/support/output"
)

const (
	maxSide = 1920 // keeps the result within what every browser plays
	quality = 98   // of the JPEGs that come from the decoder
)

// Progress is told of each frame, and how many are expected.
type Progress func(frame, frames int)

// Video draws on a file or a folder of frames. It writes H.264, whole or not at all.
func Video(ctx context.Context, timeline Timeline, input, path string, progress Progress) error {
	track := 0
	if setup := timeline.Setup; setup != nil && len(setup.Files) > 1 {
		return errors.New("the events are of a drive, not of one video: leave out the VIDEO, or give the folder that holds the drive")
	} else if setup != nil && len(setup.Files) == 1 {
		track = setup.Files[0].Track
	}
	info, _, err := decode.Probe(ctx, decode.Options{Input: input, Track: track})
	if err != nil {
		return err
	}
	width, height := footage.Fit(info.Width, info.Height, info.PixelAspect, maxSide)
	decoder, err := decode.Open(ctx, decode.Options{
		Input: input, Track: track, Width: width, Height: height, Quality: quality,
		UpsideDown: timeline.Setup != nil && timeline.Setup.UpsideDown,
	})
	if err != nil {
		return err
	}
	defer decoder.Close()
	return writeVideo(ctx, path, info.FPS, timeline.sceneAt, func(yield func(decode.Frame, error) bool) {
		for last := 0; ; {
			frame, err := decoder.Next()
			if errors.Is(err, io.EOF) {
				needed := timeline.last().Frame
				if needed <= last {
					return
				}
				err = fmt.Errorf("the events reach frame %d, but the video ends at %d: they are not of this video", needed, last)
			}
			if !yield(frame, err) || err != nil {
				return
			}
			last = frame.Number
			progress(last, info.Frames)
		}
	})
}

// Drive is Video for the footage that the run names, which may be many files.
func Drive(ctx context.Context, timeline Timeline, finder *footage.Finder, path string, progress Progress) error {
	if timeline.Setup == nil || len(timeline.Setup.Files) == 0 {
		return fmt.Errorf("%w; give the VIDEO", footage.ErrUnnamed)
	}
	for _, file := range timeline.Setup.Files { // before the long work
		found, err := finder.Find(file)
		if err != nil {
			return err
		}
		if err := output.Check(path, found); err != nil {
			return err
		}
	}
	frames := finder.Frames(ctx, timeline.Setup, footage.Span{To: math.Inf(1), MaxSide: maxSide, Quality: quality})
	return writeVideo(ctx, path, timeline.Setup.FPS, func(frame decode.Frame) scene {
		progress(frame.Number, timeline.last().Frame)
		return timeline.sceneAt(timeline.numbered(frame))
	}, frames)
}

func writeVideo(ctx context.Context, path string, fps float64, sceneAt func(decode.Frame) scene, frames iter.Seq2[decode.Frame, error]) error {
	scratch, err := os.MkdirTemp(filepath.Dir(path), ".roadstream-render-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	draft, _ := filepath.Abs(filepath.Join(scratch, "draft.mp4")) // a relative path could be taken for a URL
	written, err := encode(draft, fps, sceneAt, frames)
	if err != nil {
		return err
	}
	if written == 0 {
		return errors.New("the footage has no picture there")
	}
	// OpenCV reports no error in writing.
	if result, _, err := decode.Probe(ctx, decode.Options{Input: draft}); err != nil || result.Frames < written-1 {
		return errors.Join(fmt.Errorf("%s could not be written in full; is the disk full?", path), context.Cause(ctx))
	}
	return os.Rename(draft, path)
}
