package main

import (
	"context"

	"roadstream/internal/bus"
	"roadstream/internal/stage"
)

type tubeCommand struct {
	Source    []string `sep:"none" placeholder:"NAME" help:"Serve only this source; may be repeated. By default, any that no other tube has."`
	natsFlags `group:"nats"`
}

func (c *tubeCommand) Run(ctx context.Context) error {
	return c.serve(ctx, "tube", func(b *bus.Bus) error { return stage.Tube(ctx, b, c.Source) })
}
