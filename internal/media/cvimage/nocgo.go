//go:build !cgo

package cvimage

import (
	"errors"

	"roadstream/internal/media/picture"
)

var errNoCgo = errors.New("this roadstream was built without cgo, so it cannot read images")

// Decode fails, since OpenCV is a C++ library.
func Decode([]byte) (picture.RGB, error) { return picture.RGB{}, errNoCgo }

// Resize is never reached, since nothing decodes a picture for it.
func Resize(picture.RGB, int, int) picture.RGB { panic(errNoCgo) }
