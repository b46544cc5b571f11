//go:build cgo

package imported

import (
	"roadstream/internal/media/cvimage"
	"roadstream/internal/perception/nn/inference"
	"roadstream/internal/perception/nn/onnx"
)

var resize = cvimage.Resize

func runOnce(model onnx.Model, inputs []inference.Tensor) ([]inference.Tensor, error) {
	session, err := inference.Open(model, inference.Options{Device: inference.CPU})
	if err != nil {
		return nil, err
	}
	defer session.Close()
	return session.Run(inputs...)
}
