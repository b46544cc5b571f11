package output

import (
	"bytes"
	"context"
	"errors"
	"io"
	"time"
)

const readerGrace = 3 * time.Second

var errUnread = errors.New("interrupted while standard output was not being read")

// Interruptible returns a writer that, once ctx has ended, gives up on a reader that keeps it waiting.
// It must not be used after an error.
func Interruptible(ctx context.Context, out io.Writer) io.Writer {
	return interruptible{out, ctx.Done()}
}

type interruptible struct {
	out         io.Writer
	interrupted <-chan struct{}
}

func (w interruptible) Write(data []byte) (int, error) {
	type result struct {
		n   int
		err error
	}
	done, own := make(chan result, 1), bytes.Clone(data)
	go func() {
		n, err := w.out.Write(own)
		done <- result{n, err}
	}()
	select {
	case r := <-done:
		return r.n, r.err
	case <-w.interrupted:
	}
	select {
	case r := <-done:
		return r.n, r.err
	case <-time.After(readerGrace):
		return 0, errUnread
	}
}
