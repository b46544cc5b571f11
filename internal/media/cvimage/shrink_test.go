//go:build cgo

package cvimage

import (
	"bytes"
	"image"
	"testing"

	"roadstream/internal/media/picture"
)

func TestShrinkKeepsFlatColours(t *testing.T) {
	colour := []byte{0, 127, 255}
	p := picture.RGB{Width: 1280, Height: 960, Pix: bytes.Repeat(colour, 1280*960)}
	for _, size := range []image.Point{{682, 512}, {1279, 7}, {1, 1}} {
		if !bytes.Equal(Resize(p, size.X, size.Y).Pix, bytes.Repeat(colour, size.X*size.Y)) {
			t.Errorf("the colour changed at %v", size)
		}
	}
}
