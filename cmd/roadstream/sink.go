package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"roadstream/internal/bus"
	"roadstream/internal/stage"
	"roadstream/sink"
)

type sinkCommand struct {
	sinkFlags
	Name      string `placeholder:"NAME" help:"Tells apart sinks that write to the same path on different machines, and lets standard output resume."`
	natsFlags `group:"nats"`
}

func (c *sinkCommand) Run(ctx context.Context, console *console) (err error) {
	outputs, err := c.outputs(console, c.Name, false)
	if err != nil {
		return err
	}
	defer func() { err = outputs.closeAfter(err) }()
	return c.serve(ctx, "sink", func(b *bus.Bus) error { return stage.Sinks(ctx, b, outputs.targets) })
}

type sinkFlags struct {
	Out []string `sep:"none" placeholder:"TARGET" help:"Where events go; may be repeated: - or FILE.jsonl, FILE.msgpack, or FILE.txt for the detector's raw scores. {source} gives each source its own file. By default, readable lines."`
}

type outputs struct {
	targets []stage.Target
	opened  []sink.Output
}

func (f sinkFlags) outputs(console *console, prefix string, replace bool) (*outputs, error) {
	var all outputs
	stdout := console.above(os.Stdout)
	var printerName string // standard output has a place to resume from only under a name
	if prefix != "" {
		printerName = prefix + " -"
	}
	if len(f.Out) == 0 {
		all.add(printerName, sink.Print(stdout, sink.AppendReadable))
	}
	for _, target := range f.Out {
		output, err := sink.Open(target, sink.Options{Replace: replace, Stdout: stdout})
		if errors.As(err, new(*sink.FormError)) {
			err = usageError{err}
		}
		if err != nil {
			return nil, err
		}
		name := printerName
		if sink.IsFile(target) {
			path, _ := filepath.Abs(target) // Open has done the same
			name = prefix + " " + path
		}
		if slices.ContainsFunc(all.targets, func(t stage.Target) bool { return t.Name == name }) {
			return nil, usagef("--out %s is given twice", target)
		}
		all.add(name, output)
	}
	return &all, nil
}

func (o *outputs) add(name string, output sink.Output) {
	o.targets = append(o.targets, stage.Target{Name: name, Output: output})
	o.opened = append(o.opened, output)
}

// closeAfter returns the first error, since an output that failed fails again as it closes.
func (o *outputs) closeAfter(err error) error {
	for _, output := range o.opened {
		err = cmp.Or(err, output.Close())
	}
	return err
}
