package detect

import (
	"bytes"
	"runtime"

	"golang.org/x/sync/errgroup"

	"roadstream/internal/clip/wire"
	"roadstream/internal/media/cvimage"
	"roadstream/internal/media/picture"
)

// maxPixels bounds a network's memory, which grows with the frame.
const maxPixels = 1920 * 1088

// decodeAll returns the pictures inside any bars, all of one size: that of the first, unless it is too large
// for a network.
func decodeAll(images [][]byte, bars wire.Bars) ([]picture.RGB, error) {
	frames := make([]picture.RGB, len(images))
	repeats := func(i int) bool { return i > 0 && bytes.Equal(images[i], images[i-1]) }
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, image := range images {
		if repeats(i) {
			continue
		}
		group.Go(func() error {
			frame, err := cvimage.Decode(image)
			if frame = frame.Inside(bars.Side, bars.Top); frame.Width*frame.Height > maxPixels {
				width, height := picture.NetworkSize(frame.Width, frame.Height)
				frame = cvimage.Resize(frame, width, height)
			}
			frames[i] = frame
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for i, frame := range frames {
		if repeats(i) {
			frame = frames[i-1]
		}
		frames[i] = cvimage.Resize(frame, frames[0].Width, frames[0].Height)
	}
	return frames, nil
}

// fitted resizes pictures for a network that says what size it wants.
func fitted(net network, pictures []picture.RGB) []picture.RGB {
	sized, ok := net.(interface {
		Size(width, height int) (int, int)
	})
	if !ok {
		return pictures
	}
	resized := make([]picture.RGB, len(pictures))
	for i, p := range pictures {
		width, height := sized.Size(p.Width, p.Height)
		resized[i] = cvimage.Resize(p, width, height)
	}
	return resized
}
