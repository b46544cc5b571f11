package pipeline

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"roadstream/event"
	"roadstream/internal/clip/wire"
	"roadstream/internal/pipeline/bus"
	"roadstream/internal/store/filter"
	"roadstream/internal/support/jetstore"
	"roadstream/sink"
)

// copier copies a stream to one output. Each has its own cursor in the stream, so none holds back another.
type copier struct {
	mode    mode
	bus     *bus.Bus
	target  *sink.Target
	stream  bus.Stream
	name    string         // of its cursor; without one, the cursor is not stored
	label   string         // in messages
	caveats filter.Caveats // of the target's filter

	sources []string // nil reads the whole stream
	first   uint64   // nothing before this position is wanted; 0 is the oldest kept
	ahead   int      // how many messages it reads ahead of the output

	cursor   cursor
	revision uint64
	saved    time.Time
	unsaved  bool
	caughtUp bool // with the last message that will be published

	paced         bool   // its events cannot be made again, so it follows the broker's syncs
	durableBefore uint64 // a position
	unflushed     bool
	begun         chan struct{} // closed once it has stored a cursor, or failed to
	begin         func()

	backlog   backlog
	failing   atomic.Bool
	stopped   atomic.Bool
	busySince atomic.Pointer[time.Time]
}

// A mode decides what a copier's output is given, and whether it is whole. Each has a file: sink_stream.go,
// sink_live.go, sink_replay.go, sink_import.go and sink_viewer.go.
type mode interface {
	// write copies until ctx ends, or until last is closed and the copier has caught up.
	write(ctx context.Context, last <-chan struct{}) error
	// opened and arrived see each reader and each delivery, before the output does.
	opened(*jetstore.Reader)
	arrived(delivery)
	// admit reports whether the output is to be given a message, and took hears that it has taken one.
	admit(step) (bool, error)
	took(step)
	// rewound hears that the broker has lost messages, and that its stream will be read from the start.
	rewound() error
	// committed hears that the output is durable as far as the cursor.
	committed() error
	// check says what the output lacks, once write has returned.
	check(context.Context) error
	// forget removes what the broker keeps for the output.
	forget(context.Context) error
}

// step is a message's place in its run.
type step struct {
	source, run string
	seq         uint64 // from 1
	ends        bool
}

// A mode embeds its copier, and so has these unless it has its own.

func (*copier) opened(*jetstore.Reader)  {}
func (*copier) arrived(delivery)         {}
func (*copier) admit(step) (bool, error) { return true, nil }
func (*copier) took(step)                {}
func (*copier) committed() error         { return nil }
func (*copier) rewound() error           { return nil }

// newCopiers gives a viewer its own mode, and any other output the one that modeFor returns. Without
// runs, they read the whole stream.
func newCopiers(b *bus.Bus, targets []sink.Target, runs *selection, modeFor func(*copier) mode) (copiers []*copier) {
	for i, target := range targets {
		c := &copier{
			bus: b, target: &targets[i], stream: bus.Events,
			name: target.Name, label: target.String(), caveats: filter.Caveats{Filter: target.Only},
		}
		c.begun = make(chan struct{})
		c.begin = sync.OnceFunc(func() { close(c.begun) })
		if target.Clips != nil {
			c.stream = bus.Raw
		}
		if runs != nil {
			runs.narrow(c)
		}
		if viewer, views := target.Events.(Viewer); views {
			c.mode = &viewerSink{c, viewer, runs}
		} else {
			c.mode = modeFor(c)
			missedTotal.WithLabelValues(c.label) // so that the first loss shows as a rise
		}
		c.backlog.unread.Store(true)
		copiers = append(copiers, c)
	}
	return copiers
}

// askForRaw must come before the runs start whose raw detections a target wants.
func askForRaw(ctx context.Context, b *bus.Bus, targets []sink.Target) error {
	if !wantRaw(targets) {
		return nil
	}
	return b.Retry(ctx, "ask for raw detections", func(ctx context.Context) error { return b.Make(ctx, bus.Raw) })
}

func wantRaw(targets []sink.Target) bool {
	return slices.ContainsFunc(targets, func(t sink.Target) bool { return t.Clips != nil })
}

// writeAll returns the copiers' errors. It calls giveUp as soon as going on is of no use.
func writeAll(ctx context.Context, copiers []*copier, last <-chan struct{}, giveUp func()) error {
	var (
		group   sync.WaitGroup
		working atomic.Int32
		errs    = make([]error, len(copiers))
	)
	working.Store(int32(len(copiers)))
	for i, c := range copiers {
		group.Go(func() {
			errs[i] = c.run(ctx, last)
			switch others := working.Add(-1); {
			case errs[i] == nil || ctx.Err() != nil:
			case others == 0 || errors.As(errs[i], new(*incompleteError)):
				giveUp()
			default:
				slog.Error("an output has failed; the others go on", "error", errs[i])
			}
		})
	}
	group.Wait()
	return errors.Join(errs...)
}

func checkAll(ctx context.Context, copiers []*copier) (err error) {
	for _, c := range copiers {
		err = errors.Join(err, c.mode.check(ctx))
	}
	return err
}

// run has the mode write, as the only holder of the cursor's name.
func (c *copier) run(ctx context.Context, last <-chan struct{}) (err error) {
	defer c.watch()()
	defer c.begin()
	defer c.stopped.Store(true)
	defer func() {
		c.failing.Store(err != nil && !errors.As(err, new(*incompleteError)))
		c.backlog.unread.Store(false) // nothing waits for an output that has stopped
	}()
	if c.name != "" {
		lease, err := c.bus.Acquire(ctx, "sink "+keyOf(c.name))
		if errors.As(err, new(*bus.HeldError)) {
			return fmt.Errorf("%w; if that is another machine, tell the two apart with --name", err)
		}
		if err != nil {
			return unlessStopped(ctx, err)
		}
		defer lease.Release()
	}
	return c.mode.write(ctx, last)
}

// copyAll outlives the broker's outages, and commits when it is stopped.
func (c *copier) copyAll(ctx context.Context, last <-chan struct{}) error {
	defer c.begin()
	err := c.bus.Retry(ctx, "read the "+c.stream.String()+" stream", func(ctx context.Context) error {
		return c.copy(ctx, last)
	})
	if ctx.Err() == nil {
		return err
	}
	stopping, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	if c.sources == nil && c.bus.Connected() { // for what was evicted while the output kept the copier waiting
		if reader, err := c.openReader(stopping); err == nil {
			reader.Close()
		}
	}
	if err := c.commit(stopping); bus.IsFatal(err) {
		return err
	}
	return nil // with an older cursor in the broker, the output still finds its own
}

func (c *copier) openReader(ctx context.Context) (*jetstore.Reader, error) {
	if err := c.rewindIfRewritten(ctx); err != nil {
		return nil, err
	}
	reader, err := c.bus.ReadLog(ctx, c.stream, c.cursor.Next, c.sources)
	if err == nil {
		c.mode.opened(reader)
	}
	return reader, err
}

func (c *copier) copy(ctx context.Context, last <-chan struct{}) error {
	reader, err := c.openReader(ctx)
	if err != nil {
		return err
	}
	defer reader.Close()
	c.durableBefore = 0 // the broker may have come back with less
	if err := c.commit(ctx); err != nil {
		return err
	}
	c.begin()
	take, stop := c.backlog.fill(ctx, reader, c.ahead, last)
	defer stop()
	for !c.caughtUp {
		next := take()
		if next.err != nil {
			return next.err
		}
		if err := c.deliver(ctx, next); err != nil {
			return err
		}
		c.caughtUp = next.final
	}
	return nil
}

func (c *copier) deliver(ctx context.Context, next delivery) error {
	c.busySince.Store(new(time.Now()))
	defer c.busySince.Store(nil)
	c.mode.arrived(next)
	if next.message != nil {
		if err := c.pass(ctx, next.message); err != nil {
			return err
		}
	}
	if !c.expectsMore(next.message) {
		if err := c.flush(); err != nil {
			return err
		}
	}
	if !next.final && !c.commitIsDue() {
		return nil
	}
	if err := c.commit(ctx); err != nil {
		return err
	}
	if c.failing.Swap(false) {
		slog.Info("an output works again", "output", c.label)
	}
	return nil
}

// pass moves the cursor over a message, which the output is given if the mode admits it.
func (c *copier) pass(ctx context.Context, message *bus.Message) error {
	place, write, err := c.decode(ctx, message)
	if err != nil {
		refuse(c.stream, err)
	} else if err := c.offer(ctx, place, write); err != nil {
		return err
	}
	c.cursor.Next, c.cursor.Stored, c.unsaved = message.Position+1, message.Stored, true
	c.unflushed = true
	return nil
}

// expectsMore reports whether the message after this one can be written without waiting.
func (c *copier) expectsMore(message *bus.Message) bool {
	return message != nil &&
		(message.More || c.backlog.bytes.Load() > 0 && c.ahead > 0 || message.Position+1 < c.durableBefore)
}

// decode returns a message's place in its run, and the call that gives it to the output.
func (c *copier) decode(ctx context.Context, message *bus.Message) (place step, write func() error, err error) {
	if c.stream == bus.Raw {
		clip, err := wire.Unmarshal(message.Data)
		if err != nil {
			return place, nil, err
		}
		place = step{clip.Source, clip.Run, uint64(clip.Number) + 1, clip.EndsRun()}
		return place, func() error {
			return c.write(ctx, message, clip.EndsRun(), func() error { return c.target.Clips.WriteClip(clip) })
		}, nil
	}
	e, err := event.Unmarshal(message.Data)
	if err != nil {
		return place, nil, err
	}
	c.caveats.CheckSetup(e)
	return step{e.Source, e.Run, e.Seq, e.EndsRun()}, func() error {
		if c.target.Filtered() && c.target.Filter(e) == nil {
			return nil
		}
		return c.write(ctx, message, e.EndsRun() || e.Type.Raises(), func() error { return c.target.WriteEvent(ctx, e) })
	}, nil
}

// write gives a message to the output once it is durable. Standard output is watched rather than kept, and
// does not wait.
func (c *copier) write(ctx context.Context, message *bus.Message, urgent bool, give func() error) error {
	urgency := bus.Soon
	if urgent {
		urgency = bus.Now
	}
	if !c.target.IsStdout() {
		if err := c.awaitDurable(ctx, message.Position, urgency); err != nil {
			return err
		}
	}
	err := give()
	if ctx.Err() != nil {
		return err
	}
	return outputFailed(err)
}

func (c *copier) offer(ctx context.Context, place step, write func() error) error {
	if admitted, err := c.mode.admit(place); !admitted {
		return err
	}
	err := write()
	if err == nil {
		c.mode.took(place)
	}
	return err
}

func (c *copier) unit() string {
	if c.stream == bus.Raw {
		return "clips"
	}
	return "events"
}
