//go:build !cgo

package bench

import (
	"context"
	"errors"
	"time"

	"roadstream/internal/perception/nn/inference"
)

// Peak fails, since ONNX Runtime is a C library.
func Peak(context.Context, inference.Options, time.Duration) (float64, error) {
	return 0, errors.New("this roadstream was built without cgo, so it cannot run a model")
}
