package ingest

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"

	"roadstream/internal/media/address"
	"roadstream/internal/media/decode"
)

// openRecording returns nil unless the input is a URL with a finite video behind it. One that does
// not answer within the timeout may be a camera that is away.
func openRecording(ctx context.Context, name, input string, options Options) *Source {
	if options.Live || !isHTTP(input) || address.CheckURL(input) != nil {
		return nil
	}
	decoding := options.decoding(input)
	decoding.OnlyRecording, decoding.Timeout = true, options.Timeout
	decoding.FindPicture, decoding.Approximate = false, false
	decoder, err := decode.Open(ctx, decoding)
	if err != nil {
		return nil
	}
	defer decoder.Close()
	first, _ := decoder.Next() // the replay will meet any error too
	// To go by all its bytes would take a second download. Imports store this digest, so its form must not change.
	info := decoder.Info()
	content := sha256.Sum256(fmt.Appendf(first.Image, "%s{%d %d %d %d %v %v %d %v}", input,
		info.Width, info.Height, info.FrameWidth, info.FrameHeight, info.FPS, info.AssumedFPS, info.Frames, info.Endless))
	decoder.Close()
	decoding.FindPicture = true
	if found, _, err := decode.Probe(ctx, decoding); err == nil {
		info = found
	}
	source := file{name: name, decoding: options.decoding(input)}.replay(fmt.Sprintf("%x", content), info, options)
	source.recording, source.input = true, fmt.Sprintf("%.16x", content)
	return source
}

// OnlyLive reports whether every argument is sure to be live before it is opened. An HTTP URL may be a recording.
func (o Options) OnlyLive(arguments []string) bool {
	for _, argument := range arguments {
		if _, input := split(argument); !o.isLive(input) || !o.Live && isHTTP(input) {
			return false
		}
	}
	return len(arguments) > 0
}

// OpenedLive reports whether any argument has the form of a live source, even one that cannot be opened.
// Recordings that [Open] has found behind URLs do not count.
func (o Options) OpenedLive(arguments []string, sources []*Source) bool {
	live := o.CountLive(arguments)
	for _, source := range sources {
		if source.recording {
			live--
		}
	}
	return live > 0
}

func isHTTP(input string) bool {
	return address.IsURL(input) && strings.HasPrefix(address.Scheme(input), "http")
}
