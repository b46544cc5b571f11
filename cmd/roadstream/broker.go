package main

import (
	"context"
	"log/slog"

	"roadstream/internal/broker"
)

type brokerCommand struct {
	Listen string `default:"127.0.0.1:4222" help:"Where clients connect, as HOST:PORT."`
	State  string `default:"broker.roadstream-state" help:"The folder that holds the streams."`
}

func (c *brokerCommand) Run(ctx context.Context) error {
	server, err := broker.Start(broker.Options{State: c.State, Listen: c.Listen})
	if err != nil {
		return err
	}
	defer server.Stop()
	slog.Info("broker is ready", "url", server.URL(), "state", c.State)
	return server.Wait(ctx)
}
