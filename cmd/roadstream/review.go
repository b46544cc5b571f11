package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"syscall"

	"roadstream/internal/review"
	"roadstream/internal/review/page"
	"roadstream/sink"
)

type reviewCommand struct {
	File    string `arg:"" help:"A .sqlite, .jsonl or .msgpack file that run or sink wrote."`
	Footage string `placeholder:"DIR" type:"existingdir" help:"Where to look for the videos, if they have moved."`
	Serve   string `placeholder:"ADDR" help:"Serve the page here. By default :8080, which is on loopback, or any free port if that is taken."`
}

func (c *reviewCommand) Run(ctx context.Context) error {
	file, err := review.Follow(ctx, c.File)
	if err != nil {
		return err
	}
	served, err := page.Review(ctx, cmp.Or(c.Serve, ":8080"), file, c.Footage)
	if c.Serve == "" && errors.Is(err, syscall.EADDRINUSE) {
		served, err = page.Review(ctx, ":0", file, c.Footage)
	}
	if err != nil {
		return errors.Join(err, file.Close())
	}
	defer served.Close()
	slog.Info("serving the page until Ctrl-C", "url", served.URL(), "file", c.File)
	if _, err := fmt.Println(served.URL()); err != nil {
		return err
	}
	<-ctx.Done()
	return nil
}

// showSkipped tells the page, if it is among the targets, of the inputs that a run goes on without.
func showSkipped(targets []sink.Target, skipped []error) {
	for _, target := range targets {
		if live, is := target.Events.(*page.Page); is {
			for _, err := range skipped {
				live.Skip(redactor.Message(err.Error()))
			}
		}
	}
}
