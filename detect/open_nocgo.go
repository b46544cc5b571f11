//go:build !cgo

package detect

import (
	"context"
	"errors"
)

// Open fails, since ONNX Runtime is a C library.
func Open(context.Context, Options) (*Detector, error) {
	return nil, errors.New("this roadstream was built without cgo, so it cannot run a model; build it with `make build`")
}
