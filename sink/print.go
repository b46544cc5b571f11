package sink

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"

	"roadstream/event"
)

// Encoding appends an event's record, which may be empty.
type Encoding func(record []byte, e *event.Event) ([]byte, error)

// AppendJSON is the Encoding of one JSON line.
func AppendJSON(record []byte, e *event.Event) ([]byte, error) {
	line := bytes.NewBuffer(record)
	encoder := json.NewEncoder(line)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(e)
	return line.Bytes(), err
}

// Printer writes events to a pipe or a terminal, which cannot say what it already has.
type Printer struct {
	out    *bufio.Writer
	encode Encoding
}

// Print returns a Printer.
func Print(out io.Writer, encode Encoding) *Printer {
	return &Printer{bufio.NewWriterSize(out, bufferSize), encode}
}

func openStdout(_ string, options Options) (Target, error) {
	return Target{Events: Print(options.Stdout, AppendJSON)}, nil
}

// WriteEvent prints one event.
func (p *Printer) WriteEvent(_ context.Context, e *event.Event) error {
	record, err := p.encode(p.out.AvailableBuffer(), e)
	if err == nil {
		_, err = p.out.Write(record)
	}
	return err
}

// Resume implements Output.
func (p *Printer) Resume([]byte) (bool, error) { return true, nil }

// Flush implements Output.
func (p *Printer) Flush() error { return p.out.Flush() }

// Commit implements Output.
func (p *Printer) Commit() ([]byte, error) { return nil, p.Flush() }

// Close implements Output.
func (p *Printer) Close() error { return p.Flush() }
