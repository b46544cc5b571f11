package main

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"roadstream/correct"
	"roadstream/internal/pipeline"
	"roadstream/internal/pipeline/bus"
	"roadstream/internal/research/offline"
	"roadstream/internal/support/usage"
	"roadstream/rules"
	"roadstream/sink"
)

type correctCommand struct {
	dumpFlags    `group:"A dump:"`
	correctFlags `group:"correct"`
	natsFlags    `group:"nats"`
}

func (c *correctCommand) Run(ctx context.Context, console *console) error {
	if c.In != "" {
		return c.correctDump(ctx, console)
	}
	// The stages may share an environment, in which ROADSTREAM_OUT is the sink's.
	if c.Task != "" || c.Out != os.Getenv("ROADSTREAM_OUT") {
		return usage.Errorf("--out and --task need --in, the dump to correct")
	}
	if c.LabelFile != "" {
		return usage.Errorf("--label-file needs --in: the stream of events always has ROAD's 41 labels")
	}
	if c.NATS == "" {
		return usage.Errorf("give --in DUMP to correct a file, or --nats URL to serve a broker, " +
			"which `roadstream broker` starts")
	}
	corrector, err := c.corrector(ctx)
	if err != nil {
		return err
	}
	return c.serve(ctx, "correct", func(b *bus.Bus) error { return pipeline.Correct(ctx, b, corrector) })
}

const compilingInterrupted = "interrupted while compiling the requirements"

type correctFlags struct {
	Policy    string  `default:"likelihood" enum:"likelihood,md,ap,apxo" help:"What it costs to flip a label: likelihood, md, ap or apxo."`
	Threshold float64 `default:"0.5" help:"A label is predicted when its score is over this."`
	Weights   string  `setting:"weights,text" placeholder:"FILE" help:"Each label's average precision, as JSON in percent, for ap and apxo."`
	Rules     string  `placeholder:"FILE" help:"Requirements in place of ROAD-R's 243."`
	Solver    string  `setting:"solver" default:"auto" enum:"auto,diagram,gophersat" help:"auto, diagram or gophersat. auto takes the diagram if the rules compile."`
}

func (f correctFlags) correctOptions(labels *rules.Vocabulary) (options correct.Options, err error) {
	options = correct.Options{Policy: correct.Policy(f.Policy), Threshold: f.Threshold, Solver: correct.Solver(f.Solver)}
	if !(f.Threshold > 0 && f.Threshold < 1) {
		return options, usage.Errorf("--threshold must be between 0 and 1, not %g", f.Threshold)
	}
	if f.Weights == "" && (options.Policy == correct.AP || options.Policy == correct.APxO) {
		return options, usage.Errorf("--policy %s needs --weights, a file of each label's average precision", f.Policy)
	}
	if f.Weights != "" {
		options.Weights, err = correct.LoadWeightsOf(labels, f.Weights)
		if err != nil {
			return options, err
		}
	}
	options.Rules, err = loadRules(labels, f.Rules)
	return options, err
}

func (f correctFlags) corrector(ctx context.Context) (*pipeline.Corrector, error) {
	options, err := f.correctOptions(rules.ROAD())
	if err != nil {
		return nil, err
	}
	corrector, err := pipeline.NewCorrector(ctx, options)
	if err == nil {
		corrector.Settings = settingsOf(f)
	}
	return corrector, ifInterrupted(ctx, err, compilingInterrupted)
}

// dumpFlags turn correct from a stage into a filter.
type dumpFlags struct {
	In   string `placeholder:"DUMP" help:"Correct this dump, with no broker. - is standard input."`
	Out  string `placeholder:"FILE" help:"Write it here. By default, to standard output."`
	Task string `enum:",1,2" default:"" placeholder:"1|2" help:"Write a pickle for the ROAD-R challenge: the scores for task 1, or the labels for task 2."`
	labelFlag
}

func (f dumpFlags) format() (offline.Format, error) {
	switch extension := strings.ToLower(filepath.Ext(f.Out)); {
	case sink.IsEventsFile(f.Out):
		return 0, usage.Errorf("%s is a name for events, which `roadstream run --detections` writes; "+
			"correct writes a dump or a pickle", f.Out)
	case extension == ".gz":
		return 0, usage.Errorf("correct does not compress: leave out --out, and pipe it to gzip")
	case f.Task != "" && !slices.Contains([]string{"", ".pkl", ".pickle"}, extension):
		return 0, usage.Errorf("--task writes a pickle, so give a name that ends in .pkl, not %s", f.Out)
	case f.Task == "1":
		return offline.Task1, nil
	case f.Task == "2":
		return offline.Task2, nil
	case extension == ".pkl" || extension == ".pickle":
		return 0, usage.Errorf("%s needs --task: 1 for each box's scores, or 2 for its labels", f.Out)
	case !slices.Contains([]string{"", ".txt", ".csv"}, extension):
		return 0, usage.Errorf("cannot tell what to write to %s: "+
			"a dump's name ends in .txt or .csv, and that of a pickle for --task in .pkl", f.Out)
	default:
		return offline.Dump, nil
	}
}

func (c *correctCommand) correctDump(ctx context.Context, console *console) error {
	format, err := c.format()
	if err != nil {
		return err
	}
	labels, err := c.labels(rules.ROAD())
	if err != nil {
		return err
	}
	options, err := c.correctOptions(labels)
	if err != nil {
		return err
	}
	if options.Rules.Len() == 0 {
		return errNoRequirements
	}
	corrector, err := correct.NewContext(ctx, options)
	if err != nil {
		return ifInterrupted(ctx, err, compilingInterrupted)
	}
	job := offline.Job{Corrector: corrector, Threshold: c.Threshold, Labels: labels, Format: format}
	err = job.RunFile(ctx, c.In, cmp.Or(c.Out, "-"), console, c.Rules, c.Weights, c.LabelFile)
	return ifInterrupted(ctx, err, "stopped before the end of the dump")
}
