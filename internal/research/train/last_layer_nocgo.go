//go:build !cgo

package train

import "errors"

// LastLayer needs the decoder and ONNX Runtime.
func LastLayer(Frozen, Videos) (head Head, free func(), err error) {
	return nil, nil, errors.New("this roadstream was built without cgo, so it can train only the track head")
}
