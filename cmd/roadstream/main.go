// Command roadstream turns driving video into road events that never break the ROAD-R requirements.
package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/alecthomas/kong"

	"roadstream/internal/media/decode"
	"roadstream/internal/store/filter"
	"roadstream/internal/support/monitor"
	"roadstream/internal/support/progress"
	"roadstream/internal/support/usage"
)

var version = "dev" // set by the Makefile

// signalEcho is how long further signals count as the first. GNU timeout, for one, signals its child
// and then the child's group.
const signalEcho = 250 * time.Millisecond

type commands struct {
	Run       runCommand       `cmd:"" help:"Turn video into events, with all five stages in one process."`
	Review    reviewCommand    `cmd:"" help:"Serve a page that plays the drives and incidents of a file of events."`
	Events    eventsCommand    `cmd:"" help:"Print the events of a file or a broker."`
	Incidents incidentsCommand `cmd:"" help:"List the times that a watch rule was broken, and cut a clip of each."`
	Prune     pruneCommand     `cmd:"" help:"Drop the frames of old drives in a database, but for those around incidents."`
	Rules     rulesCommand     `cmd:"" help:"Count what requirements admit, or check them."`
	Eval      evalCommand      `cmd:"" help:"Score detections against ROAD's annotations and the requirements."`
	Render    renderCommand    `cmd:"" help:"Draw a run's events on its video."`
	Train     trainCommand     `cmd:"" help:"Fit a detector's head to annotations, under the requirements."`
	Behaviour behaviourCommand `cmd:"" help:"Learn rules on where and how agents move, for --watch."`
	Model     modelCommand     `cmd:"" help:"Describe, export or calibrate a detector."`
	Bench     benchCommand     `cmd:"" help:"Measure this machine, and say how many cameras it can carry."`

	Broker  brokerCommand  `cmd:"" group:"stages" help:"Run the embedded NATS server alone."`
	Ingest  ingestCommand  `cmd:"" group:"stages" help:"Decode sources and cut them into clips."`
	Detect  detectCommand  `cmd:"" group:"stages" help:"Find and score the boxes in clips."`
	Correct correctCommand `cmd:"" group:"stages" help:"Give each box its least-cost admissible labels."`
	Tube    tubeCommand    `cmd:"" group:"stages" help:"Link boxes into tubes, and publish events."`
	Sink    sinkCommand    `cmd:"" group:"stages" help:"Write events to their targets."`

	logFlags `group:"logs"`
	Metrics  string           `group:"logs" placeholder:"ADDR" help:"Serve /metrics, /healthz and /readyz here, such as 127.0.0.1:9100."`
	Version  kong.VersionFlag `help:"Print the version." env:"-"`
}

func main() {
	decode.RunChild()
	os.Exit(exitStatus(execute(os.Args[1:])))
}

func (cli *commands) parse(arguments []string) (*kong.Context, error) {
	parser := kong.Must(cli,
		kong.Name("roadstream"),
		kong.Description("Turns driving video into road events that never break the ROAD-R requirements.\n\n"+
			"Try: roadstream run VIDEO --out events.jsonl"),
		kong.DefaultEnvars("ROADSTREAM"),
		kong.Vars{"version": version, "event_types": filter.TypeNames()},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, FlagsLast: true}),
		kong.Groups{
			"stages": "One stage to a process:", "filter": "Filters:", "ingest": "Ingest:", "detect": "Detect:",
			"correct": "Correct:", "nats": "NATS:", "logs": "Logs and metrics:",
		},
	)
	command, err := parser.Parse(arguments)
	if err != nil {
		return nil, cli.Run.config.places.locate(usage.Errorf("%w", err))
	}
	return command, nil
}

func execute(arguments []string) error {
	var cli commands
	command, err := cli.parse(arguments)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal finds no handler, and ends the process at once.
	context.AfterFunc(ctx, func() { time.AfterFunc(signalEcho, stop) })
	console := progress.NewConsole(os.Stderr)
	cli.logTo(console)
	defer console.Clear()
	if cli.Metrics != "" {
		stopServing, err := monitor.Serve(cli.Metrics)
		if err != nil {
			return cli.Run.config.places.locate(err)
		}
		defer stopServing()
	}
	command.BindTo(ctx, (*context.Context)(nil))
	return cli.Run.config.places.locate(command.Run(console))
}

func exitStatus(err error) int {
	if err == nil {
		return 0
	}
	if errors.Is(err, syscall.EPIPE) { // whoever was reading has had enough
		return 1
	}
	_, structured := slog.Default().Handler().(*slog.JSONHandler)
	for line := range strings.SplitSeq(redactor.Message(err.Error()), "\n") {
		if structured {
			slog.Error(line)
		} else {
			fmt.Fprintln(os.Stderr, "roadstream:", progress.Printable(line))
		}
	}
	if usage.Is(err) {
		if !structured {
			fmt.Fprintln(os.Stderr, "See roadstream --help, or roadstream COMMAND --help.")
		}
		return 2
	}
	return 1
}
