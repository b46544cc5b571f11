// Package sink writes events, or a detector's raw boxes, to where people want them.
//
// It is a stage of the roadstream program, not a library: its API follows internal types.
package sink

import (
	"context"
	"io"

	"roadstream/event"
	"roadstream/internal/clip/wire"
)

// Output is what every open target can do, whether it is an EventWriter or a ClipWriter.
type Output interface {
	// Resume takes the last cursor that Commit returned, or nil, and reports whether the output
	// still has all that it had then. If not, the stream is replayed from its beginning. Either way
	// the output may be given again what it already has, and must not repeat it.
	Resume(cursor []byte) (intact bool, err error)
	// Flush shows readers all that has been written.
	Flush() error
	// Commit makes all that has been written durable, and returns a cursor.
	Commit() (cursor []byte, err error)
	Close() error
}

// EventWriter is the interface that a new sink implements.
type EventWriter interface {
	Output
	WriteEvent(context.Context, *event.Event) error
}

// ClipWriter takes the detector's raw boxes in place of events.
type ClipWriter interface {
	Output
	WriteClip(*wire.Clip) error
}

// Options apply to every kind of target.
type Options struct {
	// Replace starts a file afresh at its first event, unless a cursor shows that it is being
	// resumed. Otherwise a file is added to.
	Replace  bool
	Rotation Rotation
	Webhook  Webhook
	Stdout   io.Writer
}

// Open checks a target, whose kind follows from its form. It changes nothing that is there.
func Open(target string, options Options) (Output, error) {
	opened, err := openTarget(target, options)
	return opened.Output(), err
}
