package hub

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"

	"roadstream/internal/support/progress"
)

func download(ctx context.Context, to io.Writer, file File, options Options) error {
	counter, hash := newByteCounter(options.Progress, file), sha256.New()
	defer counter.console.Clear()
	t := transfer{file: file, options: options, to: io.MultiWriter(to, hash, counter)}
	if err := t.run(ctx); err != nil {
		return err
	}
	return file.checkDigest(hash)
}

// byteCounter counts the bytes written to it: with a bar on a terminal, and with a line for each quarter elsewhere.
type byteCounter struct {
	out      io.Writer
	console  *progress.Console
	meter    *progress.Meter
	file     File
	received int64
}

func newByteCounter(out io.Writer, file File) *byteCounter {
	_, _ = fmt.Fprintf(out, "downloading %s (%.0f MB), once\n", file, float64(file.Size)/1e6)
	console := new(progress.Console)
	if screen, ok := out.(*os.File); ok {
		console = progress.NewConsole(screen)
	}
	return &byteCounter{out: out, console: console, meter: console.Meter(), file: file}
}

func (c *byteCounter) Write(data []byte) (int, error) {
	before := c.quarters()
	c.received += int64(len(data))
	if c.console.Terminal {
		c.meter.Count("downloading", int(c.received), int(c.file.Size))
	} else if c.quarters() > before {
		_, _ = fmt.Fprintf(c.out, "downloading %s: %d%%\n", c.file, 25*c.quarters())
	}
	return len(data), nil
}

func (c *byteCounter) quarters() int64 { return 4 * c.received / c.file.Size }
