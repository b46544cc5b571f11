//go:build !cgo

package inference

import (
	"errors"

	"roadstream/internal/perception/nn/onnx"
)

// ONNX Runtime is a C library, so every way in fails.
var errNoCgo = errors.New("this roadstream was built without cgo, so it cannot run a model; build it with `make build`")

type Session struct{ Runner }

func Check(Options) (Device, error)              { return "", errNoCgo }
func Open(onnx.Model, Options) (*Session, error) { return nil, errNoCgo }
func (*Session) Device() Device                  { return CPU }
func (*Session) Close()                          {}
