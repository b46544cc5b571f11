package ingest

import (
	"context"
	"fmt"

	"roadstream/internal/clip/wire"
	"roadstream/internal/media/decode"
	"roadstream/internal/media/picture"
	"roadstream/internal/source/card"
)

// probeSegment adds to what a header says. A file that cannot be decoded is taken to have a plain picture,
// and its run will say what is wrong with it.
func probeSegment(ctx context.Context, s card.Segment, options Options) decode.Info {
	decoding := options.decoding(s.Path)
	decoding.Track, decoding.SourceFPS = s.Index, s.SourceFPS
	info, _, err := decode.Probe(ctx, decoding)
	if err != nil {
		info = decode.Info{Width: s.Width, Height: s.Height, FrameWidth: options.Width, FrameHeight: options.Height}
		if options.Width == 0 {
			info.FrameWidth, info.FrameHeight = picture.NetworkSize(s.Width, s.Height)
		}
	}
	info.FPS, info.Frames, info.AssumedFPS = s.FPS, s.Frames, s.AssumedFPS
	return info
}

// settled returns the options that give every later decoder the frames of the one that found the picture.
func settled(decoding decode.Options, info decode.Info) decode.Options {
	decoding.FindPicture, decoding.Width, decoding.Height = false, info.FrameWidth, info.FrameHeight
	return decoding
}

func framingOf(info decode.Info) wire.Framing {
	return wire.Framing{Aspect: info.Aspect(), Bars: wire.Bars(info.Bars)}
}

func footageOf(info decode.Info) *wire.Footage {
	return &wire.Footage{
		Width: info.Width, Height: info.Height, FPS: info.FPS, PixelAspect: info.PixelAspect, Bars: wire.Bars(info.Bars),
	}
}

// pictureDigest is empty for a plain picture.
func pictureDigest(info decode.Info) string {
	if info.PixelAspect == 0 && info.Bars == (decode.Bars{}) {
		return ""
	}
	return fmt.Sprint(" picture ", info.PixelAspect, info.Bars)
}
