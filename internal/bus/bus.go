// Package bus is everything that the stages ask of NATS: queues, logs, tables and leases, on a
// connection that outlives the broker's outages.
package bus

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/url"
	"regexp"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Options say how to reach the broker.
type Options struct {
	URL       string                     // one or more, with commas between them
	InProcess nats.InProcessConnProvider // an embedded broker, in place of URL
	Name      string                     // shown in the broker's monitoring
}

// Bus is a connection to the broker.
type Bus struct {
	conn *nats.Conn
	js   jetstream.JetStream
	opts Options

	handles sync.Map // stream name to jetstream.Stream

	mutex sync.Mutex
	link  context.Context //nolint:containedctx // lasts from one connection to its loss
	cut   context.CancelFunc
}

const (
	reconnectEvery = 200 * time.Millisecond
	requestTimeout = 5 * time.Second
)

// Connect waits for the broker, however long that takes, and makes the streams that are missing.
func Connect(ctx context.Context, opts Options) (*Bus, error) {
	b := &Bus{opts: opts}
	b.link, b.cut = context.WithCancel(context.Background())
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
	if b.js, err = jetstream.New(b.conn, jetstream.WithDefaultTimeout(requestTimeout)); err == nil {
		err = b.Persist(ctx, "make the streams", b.makeStreams)
	}
	if err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

// Dial waits for the broker and returns a bare connection that reconnects for ever.
func Dial(ctx context.Context, opts Options, more ...nats.Option) (*nats.Conn, error) {
	options := append([]nats.Option{
		nats.Name(opts.Name),
		nats.MaxReconnects(-1),
		nats.ReconnectWait(reconnectEvery),
		nats.ReconnectJitter(reconnectEvery/2, reconnectEvery/2),
		nats.IgnoreAuthErrorAbort(),
		nats.PingInterval(10 * time.Second),
		nats.NoCallbacksAfterClientClose(),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { slog.Warn("broker", "error", err) }),
		nats.InProcessServer(opts.InProcess),
	}, more...)
	address := credentials.ReplaceAllString(opts.URL, "$1$2")
	for attempt := 0; ; attempt++ {
		conn, err := nats.Connect(opts.URL, options...)
		if err == nil {
			return conn, nil
		}
		var badURL *url.Error // it quotes the URL, credentials and all
		if errors.As(err, &badURL) {
			return nil, fmt.Errorf("%s is not a NATS URL such as nats://127.0.0.1:4222", address)
		}
		if !mayPass(err) {
			return nil, fmt.Errorf("cannot connect to %s: %w", address, err)
		}
		if attempt == 0 {
			slog.Warn("waiting for the broker", "url", address, "error", err)
		}
		if err := sleep(ctx, reconnectEvery); err != nil {
			return nil, err
		}
	}
}

var credentials = regexp.MustCompile(`(^|,)\s*(\w+://)?[^,]*@`)

// mayPass tells a broker that is down or starting from one that turns us away.
func mayPass(err error) bool {
	var network *net.OpError
	return errors.Is(err, nats.ErrNoServers) || errors.Is(err, io.EOF) || errors.Is(err, nats.ErrTimeout) ||
		errors.As(err, &network) && network.Op != "remote error" // which is a TLS alert
}

func (b *Bus) disconnected(_ *nats.Conn, err error) {
	slog.Warn("lost the broker; reconnecting", "error", err)
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.cut()
	b.link, b.cut = context.WithCancel(context.Background())
}

// MaxPayload returns the size of the largest message that the broker takes.
func (b *Bus) MaxPayload() int { return int(b.conn.MaxPayload()) }

// Reconnects counts the times that the connection has been lost and made again.
func (b *Bus) Reconnects() uint64 { return b.conn.Stats().Reconnects }

// Close sends what is buffered, and disconnects.
func (b *Bus) Close() { b.conn.Close() }
