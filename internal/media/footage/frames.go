package footage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"

	"roadstream/event"
	"roadstream/internal/media/decode"
	"roadstream/internal/media/picture"
)

// ErrUnnamed is the error for a run whose setup lists no files.
var ErrUnnamed = errors.New("the events do not name their footage: they are of a camera, a URL or a dump, or were made by an earlier version")

// Span picks a part of a source, and says how its pictures are wanted.
type Span struct {
	From, To float64 // offsets; To may be infinite
	MaxSide  int     // larger pictures are shrunk to this; the sides are made even, as H.264 needs
	Quality  int     // of the JPEGs
}

// Frames yields every frame of a span, across joins, with its offset in the source. It seeks to the
// span's start, so the frames' numbers are estimates. It stops after an error.
func (f *Finder) Frames(ctx context.Context, setup *event.Setup, span Span) iter.Seq2[decode.Frame, error] {
	return func(yield func(decode.Frame, error) bool) {
		if setup == nil || len(setup.Files) == 0 {
			yield(decode.Frame{}, ErrUnnamed)
			return
		}
		first, _ := At(setup.Files, span.From)
		last, _ := At(setup.Files, span.To)
		for i := first; i <= last; i++ {
			if err := f.play(ctx, setup, i, span, yield); err != nil {
				if !errors.Is(err, errStopped) {
					yield(decode.Frame{}, err)
				}
				return
			}
		}
	}
}

var errStopped = errors.New("no more frames are wanted")

// rounding is the error of an offset.
const rounding = 1e-3

func (f *Finder) play(ctx context.Context, setup *event.Setup, index int, span Span, yield func(decode.Frame, error) bool) error {
	file, end := setup.Files[index], span.To+rounding
	if index+1 < len(setup.Files) {
		end = min(end, setup.Files[index+1].Offset-rounding)
	}
	path, err := f.Find(file)
	if err != nil {
		return err
	}
	width, height := Fit(setup.Width, setup.Height, setup.PixelAspect, span.MaxSide)
	decoder, err := decode.Open(ctx, decode.Options{
		Input: path, Track: file.Track, SourceFPS: setup.FPS, Width: width, Height: height, Quality: span.Quality, NoPlaylist: true,
		From: max(file.Skip+max(span.From-file.Offset, 0)-rounding, 0), UpsideDown: setup.UpsideDown,
	})
	if err != nil {
		return err
	}
	defer decoder.Close()
	for {
		frame, err := decoder.Next()
		frame.Offset += file.Offset - file.Skip
		frame.Number += file.FirstFrame - 1 - int(math.Round(file.Skip*setup.FPS))
		switch {
		case errors.Is(err, io.EOF) || errors.Is(err, decode.ErrTruncated): // the run met the same end
			return nil
		case err != nil:
			return err
		case frame.Offset > end:
			return nil
		case !yield(frame, nil):
			return errStopped
		}
	}
}

// Fit gives a size square pixels, shrinks it to at most maxSide each way, and makes it even. An unknown
// size stays 0 by 0.
func Fit(width, height int, pixelAspect float64, maxSide int) (int, int) {
	if width, height = picture.SquareSize(width, height, pixelAspect); width <= 0 || height <= 0 {
		return 0, 0
	}
	shrink := min(1, float64(maxSide)/float64(max(width, height)))
	even := func(side int) int { return max(int(math.Round(float64(side)*shrink))&^1, 2) }
	return even(width), even(height)
}

// Still returns the frame at an offset. Its size and quality are as in a Span.
func (f *Finder) Still(ctx context.Context, setup *event.Setup, offset float64, maxSide, quality int) (decode.Frame, error) {
	const patience = 1 // seconds, for an offset that is not a frame's
	for frame, err := range f.Frames(ctx, setup, Span{From: offset, To: offset + patience, MaxSide: maxSide, Quality: quality}) {
		return frame, err
	}
	return decode.Frame{}, fmt.Errorf("the footage has no picture at %.2f s", offset)
}
