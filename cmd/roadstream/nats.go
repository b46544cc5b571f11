package main

import (
	"context"
	"log/slog"

	"roadstream/internal/pipeline/bus"
	"roadstream/internal/support/monitor"
	"roadstream/internal/support/usage"
)

// natsFlags are those of every command that talks to a broker.
type natsFlags struct {
	NATS      string `name:"nats" placeholder:"URL" help:"The broker, such as nats://127.0.0.1:4222 or tls://USER:PASSWORD@HOST:4222; a cluster's URLs go between commas."`
	NATSCreds string `name:"nats-creds" placeholder:"FILE" help:"A NATS credentials file."`
	NATSCA    string `name:"nats-ca" placeholder:"FILE" help:"Insist on TLS, and trust this PEM certificate in place of the system's."`
	NATSCert  string `name:"nats-cert" placeholder:"FILE" and:"nats-cert" help:"A PEM certificate to show to the broker."`
	NATSKey   string `name:"nats-key" placeholder:"FILE" and:"nats-cert" help:"That certificate's key."`
	storageFlags
}

// connect waits for the broker. From then on, the process is ready whenever it is connected.
func (f natsFlags) connect(ctx context.Context, command string) (*bus.Bus, error) {
	b, err := bus.Connect(ctx, bus.Options{
		URL: f.NATS, Name: "roadstream " + command, Storage: f.storage(),
		Creds: f.NATSCreds, CA: f.NATSCA, Cert: f.NATSCert, Key: f.NATSKey,
	})
	if err == nil {
		monitor.ReadyWhen(b.Connected)
	}
	return b, err
}

// require comes before a stage's slow start-up.
func (f natsFlags) require() error {
	if f.NATS == "" {
		return usage.Errorf("--nats is needed: the URL of a broker, which `roadstream broker` starts at nats://127.0.0.1:4222")
	}
	return nil
}

// serve runs a stage until it is told to stop, which is no failure even if the broker never came.
func (f natsFlags) serve(ctx context.Context, command string, stage func(*bus.Bus) error) error {
	if err := f.require(); err != nil {
		return err
	}
	b, err := f.connect(ctx, command)
	if ctx.Err() != nil {
		return nil //nolint:nilerr // being stopped is not an error
	}
	if err != nil {
		return err
	}
	defer b.Close()
	slog.Info(command + " is ready")
	return stage(b)
}
