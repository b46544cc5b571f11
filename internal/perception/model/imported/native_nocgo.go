//go:build !cgo

package imported

import (
	"errors"

	"roadstream/internal/media/picture"
	"roadstream/internal/perception/nn/inference"
	"roadstream/internal/perception/nn/onnx"
)

// resize is never called, since no model loads.
var resize func(picture.RGB, int, int) picture.RGB

func runOnce(onnx.Model, []inference.Tensor) ([]inference.Tensor, error) {
	return nil, errors.New("this roadstream was built without cgo, so it cannot run a network")
}
