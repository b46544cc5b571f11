package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"

	"roadstream/internal/formats/road"
	"roadstream/internal/research/audit"
	"roadstream/internal/support/usage"
	"roadstream/rules"
)

type rulesCommand struct {
	Count rulesCountCommand `cmd:"" help:"Print the number of label sets that requirements admit."`
	Check rulesCheckCommand `cmd:"" help:"Find faults in requirements, or hold annotations or a label set against them."`
}

type rulesArgument struct {
	File  string `arg:"" optional:"" help:"Requirements, as label names, DIMACS, WCNF or PiShield's rules. By default, ROAD-R's 243."`
	Rules string `placeholder:"FILE" help:"The requirements, if there is no argument."`
	labelFlag
}

// load also reads the annotations, if there is a path, since their labels are the default.
func (a rulesArgument) load(path string) (r *rules.Rules, annotations *road.Annotations, err error) {
	labels, err := a.labels(nil)
	if err == nil && path != "" {
		annotations, err = road.LoadAnnotationsAs(path, labels)
	}
	if err != nil {
		return nil, nil, err
	}
	if annotations != nil {
		labels = annotations.Vocabulary
	}
	r, err = loadRules(cmp.Or(labels, rules.ROAD()), cmp.Or(a.File, a.Rules))
	if err == nil && r.Len() == 0 {
		err = errNoRequirements
	}
	return r, annotations, err
}

type rulesCountCommand struct{ rulesArgument }

func (c *rulesCountCommand) Run(ctx context.Context, console *console) error {
	r, _, err := c.load("")
	if err != nil {
		return err
	}
	console.Show("counting the admissible sets")
	sets, labels, err := audit.Count(ctx, r)
	console.Clear()
	if err != nil {
		return ifInterrupted(ctx, fmt.Errorf("rules %s: %w", r.Name(), err), "interrupted before the count was done")
	}
	if labels > r.Vocabulary().Len() {
		slog.Warn(fmt.Sprintf("these are sets of %d labels, but a box has %d", labels, r.Vocabulary().Len()))
	}
	_, err = fmt.Println(sets)
	return err
}

type rulesCheckCommand struct {
	rulesArgument
	Annotations string  `xor:"subject" placeholder:"FILE" help:"List each true box of these annotations that breaks a requirement."`
	Split       string  `placeholder:"NAME" help:"Take only this split of the annotations, such as val_3."`
	Labels      *string `xor:"subject" placeholder:"Ped,Red" help:"Say what this label set breaks, and give the nearest admissible one."`
	JSON        bool    `name:"json" help:"Print a JSON object."`
}

func (c *rulesCheckCommand) Run(ctx context.Context, console *console) error {
	if c.Split != "" && c.Annotations == "" {
		return usage.Errorf("--split needs --annotations")
	}
	r, annotations, err := c.load(c.Annotations)
	if err != nil {
		return err
	}
	console.Show("checking")
	report, err := c.check(ctx, r, annotations)
	console.Clear()
	if err != nil {
		return ifInterrupted(ctx, err, "interrupted before the check was done")
	}
	if c.JSON {
		err = json.NewEncoder(stdout).Encode(report)
	} else {
		out := bufio.NewWriter(stdout)
		report.Print(out)
		err = out.Flush()
	}
	return cmp.Or(err, report.Err())
}

func (c *rulesCheckCommand) check(ctx context.Context, r *rules.Rules,
	annotations *road.Annotations) (audit.Report, error) {
	switch {
	case c.Labels != nil:
		labels, err := audit.ParseLabels(r.Vocabulary(), *c.Labels)
		if err != nil {
			return nil, usage.Errorf("--labels: %w", err)
		}
		return audit.Labels(ctx, r, labels)
	case c.Annotations != "":
		return audit.File(ctx, r, annotations, c.Annotations, c.Split)
	default:
		return audit.Rules(ctx, r)
	}
}
