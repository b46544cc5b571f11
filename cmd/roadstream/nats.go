package main

import (
	"context"
	"log/slog"

	"roadstream/internal/bus"
)

// natsFlags are those of every command that talks to a broker.
type natsFlags struct {
	NATS string `name:"nats" placeholder:"URL" help:"The broker, such as nats://127.0.0.1:4222; a cluster's URLs go between commas."`
}

func (f natsFlags) options(command string) bus.Options {
	return bus.Options{URL: f.NATS, Name: "roadstream " + command}
}

// require comes before a stage's slow start-up.
func (f natsFlags) require() error {
	if f.NATS == "" {
		return usagef("--nats is needed: the URL of a broker, which `roadstream broker` starts at nats://127.0.0.1:4222")
	}
	return nil
}

// serve runs a stage until it is told to stop, which is no failure even if the broker never came.
func (f natsFlags) serve(ctx context.Context, command string, stage func(*bus.Bus) error) error {
	if err := f.require(); err != nil {
		return err
	}
	b, err := bus.Connect(ctx, f.options(command))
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
