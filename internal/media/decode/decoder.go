package decode

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"roadstream/internal/media/address"
)

// defaultTimeout is how long a child may stay silent while it is being waited for.
const defaultTimeout = 30 * time.Second

// A Decoder is the parent's handle on one child. Close may be called from any
// goroutine, Next from one at a time.
type Decoder struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc
	options Options
	info    Info
	header  Header
	*process
	letGo sync.Once // of the process, which is killed or kept for another request
	err   error
}

// Open starts a child and returns once the first frame has decoded. The child
// lives until Close, the end of ctx or the death of this process. Errors, from
// Next too, are one line that starts with the input's name, without credentials.
func Open(ctx context.Context, o Options) (*Decoder, error) { return begin(ctx, request{Options: o}) }

// Probe checks that a source's first frame decodes, and describes the source.
func Probe(ctx context.Context, o Options) (Info, Header, error) {
	d, err := begin(ctx, request{Options: o, Probe: true})
	if err != nil {
		return Info{}, Header{}, err
	}
	_, _ = d.receive() // its end, which frees the child
	return d.info, d.header, nil
}

func begin(ctx context.Context, r request) (*Decoder, error) {
	if err := r.Options.validate(); err != nil {
		return nil, err
	}
	d, err := startChild(ctx, r)
	if err != nil {
		return nil, err
	}
	m, err := d.receive()
	if err != nil {
		return nil, err
	}
	d.info = *m.Info
	if m.Found != nil {
		d.header = m.Found.Header
	}
	return d, nil
}

func startChild(ctx context.Context, r request) (*Decoder, error) {
	if os.Getenv(childVariable) != "" {
		return nil, errors.New("this program must call decode.RunChild before anything else")
	}
	err := context.Cause(ctx)
	d := &Decoder{options: r.Options}
	if err == nil {
		d.process, err = processFor(r)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: starting the decoder: %w", address.Redact(r.Options.Input), systemError{err})
	}
	d.ctx, d.cancel = context.WithCancelCause(ctx)
	context.AfterFunc(d.ctx, d.Close)
	return d, nil
}

// Info describes the source.
func (d *Decoder) Info() Info { return d.info }

// Next returns the next sampled frame, or io.EOF after the last of a whole
// source. Any error is final.
func (d *Decoder) Next() (Frame, error) {
	m, err := d.receive()
	if err != nil {
		return Frame{}, err
	}
	return *m.Frame, nil
}

// Close ends the child and waits for it, unless it has finished its work. It may be called more than once.
func (d *Decoder) Close() {
	d.cancel(os.ErrClosed)
	d.letGo.Do(d.kill)
}

// receive returns the next message that has an Info, a finding or a Frame.
func (d *Decoder) receive() (message, error) {
	for d.err == nil {
		var m message
		err := d.messages.Decode(&m)
		switch {
		case d.ctx.Err() != nil:
			d.finish(context.Cause(d.ctx))
		case errors.Is(err, os.ErrDeadlineExceeded) && address.IsCamera(d.options.Input):
			d.finish(systemError{fmt.Errorf("no picture came for %v", d.pipe.timeout)})
		case errors.Is(err, os.ErrDeadlineExceeded):
			d.finish(systemError{fmt.Errorf("the decoder hung: nothing came for %v", d.pipe.timeout)})
		case err != nil:
			d.Close()
			cause := strings.ReplaceAll(d.output.cause(), d.options.Input, address.Redact(d.options.Input))
			d.finish(systemError{fmt.Errorf("the decoder crashed (%v)%s", d.child.ProcessState, cause)})
		case m.Started:
			// Loading OpenCV on a busy machine is not the camera's delay.
			d.pipe.timeout = d.options.timeout()
		case m.End != nil && m.End.Reusable:
			d.letGo.Do(d.rest)
			d.finish(io.EOF)
		case m.End != nil && m.End.Cause == "":
			d.finish(io.EOF)
		case m.End != nil:
			d.finish(m.End)
		case m.Info != nil || m.Found != nil || m.Frame != nil:
			return m, nil
		}
	}
	return message{}, d.err
}

func (d *Decoder) finish(err error) {
	d.Close()
	d.err = err
	if !errors.Is(err, io.EOF) {
		d.err = fmt.Errorf("%s: %w", address.Redact(d.options.Input), err)
	}
}
