// Package jetstore reads JetStream's streams in order, and keeps tables in them. It knows nothing of
// events or stages, so that both the bus and event.Subscribe can use it.
package jetstore

import (
	"context"
	"errors"
	"sync"

	"github.com/nats-io/nats.go/jetstream"
)

// Client is a connection's access to streams and tables.
type Client struct {
	js      jetstream.JetStream
	handles sync.Map // stream name to jetstream.Stream
}

// New returns a Client.
func New(js jetstream.JetStream) *Client { return &Client{js: js} }

// handle returns a stream's client-side handle, which costs a request only the first time.
func (c *Client) handle(ctx context.Context, name string) (jetstream.Stream, error) {
	if known, ok := c.handles.Load(name); ok {
		return known.(jetstream.Stream), nil
	}
	stream, err := c.js.Stream(ctx, name)
	if err == nil {
		c.handles.Store(name, stream)
	}
	return stream, err
}

// Last returns the newest message on a subject, or nil.
func (c *Client) Last(ctx context.Context, name, subject string) (*jetstream.RawStreamMsg, error) {
	stream, err := c.handle(ctx, name)
	if err != nil {
		return nil, err
	}
	message, err := stream.GetLastMsgForSubject(ctx, subject)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return nil, nil
	}
	return message, err
}

// Purge removes a subject's messages up to and including a position.
func (c *Client) Purge(ctx context.Context, name, subject string, through uint64) error {
	stream, err := c.handle(ctx, name)
	if err != nil {
		return err
	}
	return stream.Purge(ctx, jetstream.WithPurgeSubject(subject), jetstream.WithPurgeSequence(through+1))
}
