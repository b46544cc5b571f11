package main

import (
	"context"
	"time"

	"roadstream/internal/pipeline"
	"roadstream/internal/pipeline/bus"
	"roadstream/internal/support/usage"
	"roadstream/internal/watch"
)

type tubeCommand struct {
	Source []string `sep:"none" placeholder:"NAME" help:"Serve only this source; may be repeated. By default, any that no other tube has."`
	tubeFlags
	natsFlags `group:"nats"`
}

func (c *tubeCommand) Run(ctx context.Context) error {
	linking, err := c.linking()
	if err != nil {
		return err
	}
	watched, err := watch.Load(c.Watch, c.Safety)
	if err != nil {
		return err
	}
	return c.serve(ctx, "tube", func(b *bus.Bus) error { return pipeline.Tube(ctx, b, c.Source, watched.Text, linking) })
}

type tubeFlags struct {
	Watch      string        `placeholder:"FILE" help:"Watch rules. A tube that enters a forbidden state gets a violation event, and a cleared event when it leaves."`
	Safety     bool          `help:"Add the built-in watch rules: collisions and near misses, hard braking, jolts and locked files, and lesser things such as a pedestrian in our lane. They describe footage, and are no safety system."`
	MinTube    time.Duration `default:"150ms" help:"How long an agent must be seen before its tube starts. Its boxes until then are left out, except in a source's first frame. Boxes that optical flow has carried ahead count as seen. 0 starts a tube at once."`
	MaxAbsence time.Duration `default:"3s" help:"How long an agent may go unseen before its tube ends. Keep it above the time between frames."`
}

func (f tubeFlags) linking() (pipeline.Linking, error) {
	switch {
	case f.MinTube < 0:
		return pipeline.Linking{}, usage.Errorf("--min-tube must be 0 or more, not %v", f.MinTube)
	case f.MaxAbsence <= 0:
		return pipeline.Linking{}, usage.Errorf("--max-absence must be more than 0, not %v", f.MaxAbsence)
	}
	return pipeline.Linking{MinDuration: f.MinTube, MaxAbsence: f.MaxAbsence}, nil
}
