package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"roadstream/internal/pipeline/broker"
	"roadstream/internal/pipeline/bus"
	"roadstream/internal/support/monitor"
	"roadstream/internal/support/usage"
)

type brokerCommand struct {
	Listen   string   `placeholder:"ADDR" help:"Where clients connect, as HOST:PORT. By default, what --config says, or 127.0.0.1:4222."`
	State    string   `placeholder:"DIR" help:"The folder that holds the streams. By default, what --config says, or broker.roadstream-state."`
	Config   string   `placeholder:"FILE" help:"A nats-server configuration, for clusters, leaf nodes and accounts."`
	User     string   `placeholder:"NAME" and:"user" help:"Let in only this user."`
	Password string   `placeholder:"PASSWORD" and:"user" help:"The user's password, which the environment hides better than a flag."`
	TLSCert  string   `name:"tls-cert" placeholder:"FILE" and:"tls" help:"Take only TLS from clients, with this PEM certificate."`
	TLSKey   string   `name:"tls-key" placeholder:"FILE" and:"tls" help:"The certificate's key."`
	Insecure bool     `help:"Listen beyond loopback even without authentication."`
	Sync     syncFlag `placeholder:"always|DURATION" help:"Sync each write, or only this often, which a power cut can then lose. By default, events are synced in groups before any output or hub gets them."`
	storageFlags
}

type syncFlag struct {
	every  time.Duration
	always bool
}

func (s *syncFlag) UnmarshalText(text []byte) (err error) {
	s.always = string(text) == "always"
	if s.always {
		return nil
	}
	s.every, err = time.ParseDuration(string(text))
	if err != nil || s.every <= 0 {
		return errors.New("give a duration such as 2m, or always")
	}
	return nil
}

func (c *brokerCommand) Run(ctx context.Context) error {
	if (c.User == "") != (c.Password == "") {
		return usage.Errorf("--user and --password go together, and neither may be empty")
	}
	server, err := broker.Start(broker.Options{
		Config: c.Config, State: c.State, Serve: true, Listen: c.Listen,
		User: c.User, Password: c.Password, TLSCert: c.TLSCert, TLSKey: c.TLSKey, Insecure: c.Insecure,
		SyncEvery: c.Sync.every, SyncAlways: c.Sync.always,
	})
	if err != nil {
		return err
	}
	defer server.Stop()
	ctx, stop := server.Bind(ctx)
	defer stop()
	ready := sync.OnceFunc(func() {
		monitor.ReadyWhen(server.Ready)
		slog.Info("broker is ready", "url", server.URL(), "state", server.State())
	})
	if c.Config != "" { // it may be a cluster, where making the streams waits for the other nodes
		ready()
	}
	if err := c.makeStreams(ctx, server); err != nil && ctx.Err() == nil {
		return err
	}
	ready()
	<-ctx.Done()
	return server.Fault()
}

// makeStreams lets a subscriber come before any stage. Under a configuration, that is left to the stages unless a flag asks.
func (c *brokerCommand) makeStreams(ctx context.Context, server *broker.Broker) error {
	if c.Config != "" && c.storage() == (bus.Storage{}) {
		return nil
	}
	b, err := bus.Connect(ctx, bus.Options{InProcess: server, User: c.User, Password: c.Password, Storage: c.storage()})
	if errors.Is(err, nats.ErrAuthorization) {
		return fmt.Errorf("%s has users of its own, so give --keep-bytes, --keep-for and --replicas to a command that connects as one", c.Config)
	}
	if err != nil {
		return err
	}
	b.Close()
	slog.Info("the streams are set up")
	return nil
}
