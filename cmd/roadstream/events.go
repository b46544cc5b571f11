package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os/signal"

	"roadstream/event"
	"roadstream/internal/formats/interchange"
	"roadstream/internal/pipeline/bus"
	"roadstream/internal/store/eventfile"
	"roadstream/internal/store/filter"
	"roadstream/internal/support/usage"
	"roadstream/rules"
	"roadstream/sink"
)

type eventsCommand struct {
	File     string `arg:"" optional:"" help:"A .jsonl, .msgpack or .sqlite file, or - for standard input. Without one, follow the broker."`
	Readable bool   `help:"Print lines for people, without the frame events, in place of JSON."`
	Format   string `enum:"json,csv,mot,coco,coco-dataset" default:"json" help:"json; csv, with a row for each agent; or one video's boxes as mot, for MOTChallenge, as coco results, or as a coco-dataset."`
	Images   string `env:"-" placeholder:"DIR" help:"With mot, coco or coco-dataset, also save each frame's picture in this folder."`
	sourceSizeFlag
	movedFlags
	New     bool   `help:"Pass over the events that the broker already has."`
	Durable string `placeholder:"NAME" help:"Carry on after the last event that was printed under this name."`

	filterFlags `group:"filter"`
	natsFlags   `group:"nats"`

	boxes interchange.Boxes
}

func (c *eventsCommand) Run(ctx context.Context) error {
	wanted, err := c.filter()
	if err != nil {
		return err
	}
	ofBoxes := c.Format != "json" && c.Format != "csv"
	switch {
	case c.File != "" && (c.New || c.Durable != ""):
		return usage.Errorf("--new and --durable are for a broker, not a file")
	case c.File == "" && c.NATS == "":
		return usage.Errorf("give a FILE, or --nats URL")
	case c.Readable && c.Format != "json":
		return usage.Errorf("give either --readable or --format")
	case c.Images != "" && (c.File == "" || !ofBoxes || c.SourceSize != ""):
		return usage.Errorf("--images needs a FILE and --format mot, coco or coco-dataset, and takes no --source-size")
	case ofBoxes:
		return c.exportBoxes(ctx, wanted)
	}
	encoding, err := c.begin(wanted)
	if err != nil {
		return err
	}
	printer := sink.Print(stdout, encoding)
	var unread error
	if c.File != "" {
		unread, err = c.printFile(ctx, wanted, printer)
	} else {
		err = c.serve(ctx, "events", func(b *bus.Bus) error { return c.follow(ctx, b, wanted, printer) })
	}
	return cmp.Or(err, unread, printer.Flush())
}

// begin chooses the encoding, and prints its header if it has one.
func (c *eventsCommand) begin(wanted event.Filter) (_ sink.Encoding, err error) {
	switch {
	case c.Readable:
		return sink.ReadableAfter(wanted), nil
	case c.Format == "csv":
		_, err = io.WriteString(stdout, interchange.CSVHeader)
		return interchange.AppendCSV, err
	}
	return sink.AppendJSON, nil
}

func (c *eventsCommand) follow(ctx context.Context, b *bus.Bus, wanted event.Filter, printer *sink.Printer) error {
	caveats := &filter.Caveats{Filter: wanted}
	ctx, unhandled := context.WithCancel(ctx)
	defer unhandled()
	var missed event.Missed
	count := func(more event.Missed) {
		slog.Warn(more.String())
		missed = event.Missed{Events: missed.Events + more.Events, AtMost: missed.AtMost || more.AtMost}
	}
	for e, err := range b.Follow(ctx, caveats, event.Subscription{FromStart: !c.New, Durable: c.Durable, OnMissed: count}) {
		if err == nil {
			err = cmp.Or(c.print(ctx, e, caveats, printer), printer.Flush())
		}
		if err != nil {
			unhandled()
			return err
		}
	}
	caveats.Close()
	if missed.Events > 0 {
		return fmt.Errorf("in all, %s", missed)
	}
	return nil
}

// printFile returns why a part of the file is unread, apart from any error in printing the rest.
func (c *eventsCommand) printFile(ctx context.Context, wanted event.Filter, printer *sink.Printer) (unread, err error) {
	signal.Reset() // there is nothing to finish, and a read of standard input cannot be cancelled
	caveats := &filter.Caveats{Filter: wanted}
	reader := eventfile.Reader{BeforeRead: printer.Flush}
	reader.Query.Runs = eventfile.RunsOf(c.File, wanted.Sources...)
	for e, err := range reader.Salvage(c.File) {
		if err != nil {
			unread = err
			break
		}
		if err := c.print(ctx, e, caveats, printer); err != nil {
			return nil, err
		}
	}
	if err := printer.Flush(); err != nil {
		return nil, err
	}
	caveats.Close() // after the answer, where it will be seen
	return unread, nil
}

func (c *eventsCommand) print(ctx context.Context, e *event.Event, caveats *filter.Caveats, printer *sink.Printer) error {
	caveats.Note(e)
	c.boxes.Note(e)
	e = caveats.Filter.Apply(e)
	if e == nil || !c.inTime(e) {
		return nil
	}
	return printer.WriteEvent(ctx, e)
}

type filterFlags struct {
	Source   []string        `sep:"none" placeholder:"NAME" help:"Only this source; may be repeated."`
	Type     []event.Type    `enum:"${event_types}" placeholder:"TYPE" help:"Only these types: ${enum}."`
	Severity *event.Severity `enum:"low,high,critical" placeholder:"LEAST" help:"Only incidents of this severity or more: ${enum}."`
	Agent    []string        `placeholder:"LABEL" help:"Only these agents, by name or in words: Ped, or pedestrian."`
	Action   []string        `placeholder:"LABEL" help:"Only these actions. 'crossing' also takes 'crossing from left' and 'crossing from right'."`
	Location []string        `placeholder:"LABEL" help:"Only these locations, such as VehLane or 'own lane'."`
	Since    *filter.Moment  `placeholder:"WHEN" help:"Not before this offset, such as 90 or 1m30s, or this time, such as 2026-05-01T08:00:00Z."`
	Until    *filter.Moment  `placeholder:"WHEN" help:"Not after this offset or time."`
}

func (f filterFlags) filter() (event.Filter, error) {
	agents, agentErr := filter.Labels(rules.Agent, f.Agent)
	actions, actionErr := filter.Labels(rules.Action, f.Action)
	locations, locationErr := filter.Labels(rules.Location, f.Location)
	wanted := event.Filter{Sources: f.Source, Types: f.Type, Agents: agents, Actions: actions, Locations: locations}
	if f.Severity != nil {
		wanted.Severity = *f.Severity
	}
	return wanted, errors.Join(agentErr, actionErr, locationErr)
}

func (f filterFlags) inTime(e *event.Event) bool { return filter.Between(f.Since, f.Until, e) }
