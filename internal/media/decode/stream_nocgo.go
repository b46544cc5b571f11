//go:build !cgo

package decode

import "errors"

var errNoCgo = errors.New("this program was built without cgo, so it cannot decode video: build it with `make build`")

func stream(request, func(message)) (bool, error) { return false, errNoCgo }

func survey(Survey, func(message)) error { return errNoCgo }

// A Muxer cannot be had without cgo.
type Muxer struct{}

// NewMuxer fails.
func NewMuxer(string, string, Packet) (*Muxer, error) { return nil, errNoCgo }

// Write fails.
func (*Muxer) Write([]Packet) error { return errNoCgo }

// Close does nothing.
func (*Muxer) Close() {}
