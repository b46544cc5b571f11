package offline

import (
	"bufio"
	"context"
	"io"
)

// flushingReader sends the answers so far before it waits for more lines.
type flushingReader struct {
	lines   io.Reader
	answers *bufio.Writer
}

func (r flushingReader) Read(buffer []byte) (int, error) {
	if err := r.answers.Flush(); err != nil {
		return 0, err
	}
	return r.lines.Read(buffer)
}

// interruptible ends a wait for a silent pipe or terminal when ctx ends.
func interruptible(ctx context.Context, in io.Reader) io.Reader {
	reader, writer := io.Pipe()
	stop := context.AfterFunc(ctx, func() { writer.CloseWithError(ctx.Err()) })
	go func() {
		defer stop()
		_, err := io.Copy(writer, in)
		writer.CloseWithError(err)
	}()
	return reader
}
