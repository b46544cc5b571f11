package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"

	"roadstream/event"
	"roadstream/internal/bus"
	"roadstream/internal/stage"
	"roadstream/sink"
)

type eventsCommand struct {
	File      string `arg:"" optional:"" help:"A .jsonl or .msgpack file, or - for standard input. Without one, follow the broker."`
	Readable  bool   `help:"Print lines for people, without the frame events, in place of JSON."`
	natsFlags `group:"nats"`
}

func (c *eventsCommand) Run(ctx context.Context) error {
	encoding := sink.AppendJSON
	if c.Readable {
		encoding = sink.AppendReadable
	}
	printer := sink.Print(os.Stdout, encoding)
	switch {
	case c.File != "":
		return cmp.Or(c.printFile(ctx, printer), printer.Flush())
	case c.NATS == "":
		return usagef("give a FILE, or --nats URL")
	}
	return c.serve(ctx, "events", func(b *bus.Bus) error {
		return stage.Sinks(ctx, b, []stage.Target{{Output: printer}})
	})
}

func (c *eventsCommand) printFile(ctx context.Context, printer *sink.Printer) error {
	signal.Reset() // there is nothing to finish, and a read of standard input cannot be cancelled
	var input io.Reader = os.Stdin
	if c.File != "-" {
		file, err := os.Open(c.File)
		if err != nil {
			return err
		}
		defer file.Close()
		input = file
	}
	for e, err := range event.Read(flushFirst{input, printer}) {
		if err != nil {
			return fmt.Errorf("%s: %w", c.File, err)
		}
		if err := printer.WriteEvent(ctx, e); err != nil {
			return err
		}
	}
	return nil
}

// flushFirst shows what has been printed before it waits for more, as behind tail -f.
type flushFirst struct {
	io.Reader
	printer *sink.Printer
}

func (f flushFirst) Read(buffer []byte) (int, error) {
	if err := f.printer.Flush(); err != nil {
		return 0, err
	}
	return f.Reader.Read(buffer)
}
