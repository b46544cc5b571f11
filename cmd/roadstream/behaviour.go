package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"

	"roadstream/internal/research/behaviour"
	"roadstream/internal/support/output"
)

type behaviourCommand struct {
	Learn      behaviourLearnCommand `cmd:"" help:"Learn a rule from your own demonstrations."`
	Experiment experimentCommand     `cmd:"" help:"Repeat the experiment of Baert, Leroux and Simoens."`
}

type experimentCommand struct {
	Method    []string `default:"network" enum:"network,box" help:"network, which is the paper's, or box; or both, with a comma."`
	Violators []int    `default:"0,10,20,30" placeholder:"PERCENT" help:"The shares of experts who ignore the rule. By default, ${default}."`
	Seed      []uint64 `default:"1" placeholder:"N" help:"One seed or several. By default, 1."`
	Region    string   `default:"box" enum:"box,wedge" help:"What is forbidden: the paper's box, or a wedge."`
	Figure    string   `default:"behaviour.svg" placeholder:"FILE.svg" help:"Where to draw the first seed's visits and regions. By default, ${default}; empty is nowhere."`
	JSON      bool     `name:"json" help:"Print a JSON object for each setting, one to a line."`
}

func (c *experimentCommand) Validate() error {
	if len(c.Method) == 0 || len(c.Seed) == 0 || len(c.Violators) == 0 ||
		slices.Min(c.Violators) < 0 || slices.Max(c.Violators) > 100 {
		return errors.New("give a --method, a --seed, and --violators from 0 to 100")
	}
	return nil
}

func (c *experimentCommand) Run(ctx context.Context, console *console) error {
	if c.Figure != "" {
		if err := output.Check(c.Figure); err != nil {
			return err
		}
	}
	trials, err := behaviour.Series{
		Region: behaviour.Regions[c.Region], Seeds: c.Seed, Methods: c.Method, Violators: c.Violators,
		JSON: c.JSON, Progress: console.Meter().Count,
	}.Run(ctx, console.Above(os.Stdout))
	console.Clear()
	if err != nil || c.Figure == "" {
		return ifInterrupted(ctx, err, "interrupted")
	}
	slog.Info("drawing the visits and the regions", "file", c.Figure)
	return output.WriteFile(c.Figure, behaviour.Figure(trials))
}

type behaviourLearnCommand struct {
	File     string   `arg:"" help:"A table of frame, id and features; or events, as .jsonl, .msgpack or .sqlite."`
	Nominal  string   `placeholder:"FILE" help:"Trajectories that ignore the rule. By default, the straight line from each start to its end."`
	Method   string   `default:"box" enum:"network,box" help:"box, or the paper's network."`
	Features []string `placeholder:"NAME" help:"The features that the rule may use. By default, all."`
	Agent    string   `default:"Ped" help:"For events: whose tubes to learn from."`
	Source   string   `placeholder:"NAME" help:"For events: which source, if there are several."`
	Seed     uint64   `default:"1" help:"The same seed gives the same rule."`
	Out      string   `placeholder:"FILE" help:"Write the rule here too, for --watch."`
	JSON     bool     `name:"json" help:"Print a JSON object."`
}

func (c *behaviourLearnCommand) Run(ctx context.Context, console *console) error {
	if c.Out != "" {
		if err := output.Check(c.Out, c.File, c.Nominal); err != nil {
			return err
		}
	}
	learned, err := behaviour.Job{
		Learner: behaviour.Learner{Method: c.Method, Seed: c.Seed, Effort: behaviour.Full, Progress: console.Meter().Count},
		File:    c.File, Nominal: c.Nominal, Features: c.Features, Agent: c.Agent, Source: c.Source,
	}.Run(ctx)
	console.Clear()
	if err != nil {
		return ifInterrupted(ctx, err, "interrupted")
	}
	if c.Out != "" && learned.Holds {
		if err := output.WriteFile(c.Out, []byte(learned.Text())); err != nil {
			return err
		}
	} else if c.Out != "" {
		slog.Warn("there is no rule to write; any earlier file is left as it was", "file", c.Out)
	}
	if c.JSON {
		return learned.WriteJSON(stdout)
	}
	_, err = fmt.Fprint(stdout, learned.Text())
	return err
}
