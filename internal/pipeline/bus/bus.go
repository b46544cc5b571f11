// Package bus is everything that the stages ask of NATS: queues, logs, tables and leases, on a
// connection that outlives the broker's outages.
package bus

import (
	"context"
	"iter"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"roadstream/event"
	"roadstream/internal/support/jetstore"
	"roadstream/internal/support/wait"
)

// Options say how to reach the broker.
type Options struct {
	URL       string                     // one or more, with commas between them
	InProcess nats.InProcessConnProvider // an embedded broker, in place of URL
	Name      string                     // shown in the broker's monitoring

	User, Password string // unless URL has its own
	Creds          string // a file with a user's JWT and seed
	CA, Cert, Key  string // PEM files

	Storage Storage
	// QueuesOnDisk keeps the clips on their way through a broker's restart. By default, only a cluster does.
	QueuesOnDisk bool
}

// Bus is a connection to the broker.
type Bus struct {
	*jetstore.Client
	conn *nats.Conn
	js   jetstream.JetStream
	opts Options

	leasesHeld atomic.Int64
	// These number the connection, from 1, on which the broker did or did not answer Sync.
	syncAnsweredOn, syncSilentOn atomic.Uint64

	mutex      sync.Mutex
	connection context.Context //nolint:containedctx // lasts from one connection to its loss
	disconnect context.CancelFunc
}

const (
	reconnectEvery = 200 * time.Millisecond
	requestTimeout = 5 * time.Second
)

// Connect waits for the broker, however long that takes, and makes the streams that are missing.
func Connect(ctx context.Context, opts Options) (*Bus, error) {
	b := &Bus{opts: opts}
	b.connection, b.disconnect = context.WithCancel(context.Background())
	var err error
	b.conn, err = Dial(ctx, opts,
		nats.DisconnectErrHandler(b.disconnected),
		nats.ReconnectHandler(func(*nats.Conn) { slog.Info("the broker is back") }),
		// Nothing may be sent late: whoever retries must first look at what took effect.
		nats.ReconnectBufSize(-1),
	)
	if err != nil {
		return nil, err
	}
	b.js, err = jetstream.New(b.conn, jetstream.WithDefaultTimeout(requestTimeout))
	if err == nil {
		b.Client = jetstore.New(b.js)
		err = b.Retry(ctx, "make the streams", b.makeStreams)
	}
	if err == nil && opts.Storage != (Storage{}) {
		err = b.Retry(ctx, "update the streams", b.updateStreams)
	}
	if err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

func (b *Bus) disconnected(conn *nats.Conn, err error) {
	slog.Warn("lost the broker; reconnecting", "error", err)
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.disconnect()
	b.connection, b.disconnect = context.WithCancel(context.Background())
	go remind(b.connection, conn)
}

// remind repeats that the broker is away, until it is back or a later outage takes over.
func remind(ctx context.Context, conn *nats.Conn) {
	for began := time.Now(); wait.For(ctx, warnEvery) == nil && conn.IsReconnecting(); {
		slog.Warn("still waiting for the broker", "for", time.Since(began).Round(time.Second))
	}
}

// Connected reports whether the broker is within reach just now.
func (b *Bus) Connected() bool { return b.conn.IsConnected() }

// clustered is false of a lone leaf node, which calls itself a cluster of its own name.
func (b *Bus) clustered() bool {
	name := b.conn.ConnectedClusterName()
	return name != "" && name != b.conn.ConnectedServerName()
}

// MaxPayload returns the size of the largest message that the broker takes.
func (b *Bus) MaxPayload() int { return int(b.conn.MaxPayload()) }

// Reconnects counts the times that the connection has been lost and made again.
func (b *Bus) Reconnects() uint64 { return b.conn.Stats().Reconnects }

// Subscribe follows the events as any outside program would.
func (b *Bus) Subscribe(ctx context.Context, s event.Subscription) iter.Seq2[*event.Event, error] {
	return event.Subscribe(ctx, b.conn, s)
}

// Close sends what is buffered, and disconnects.
func (b *Bus) Close() { b.conn.Close() }
