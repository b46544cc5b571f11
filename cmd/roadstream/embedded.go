package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"roadstream/internal/broker"
	"roadstream/internal/bus"
	"roadstream/internal/stage"
	"roadstream/sink"
)

const stateSuffix = ".roadstream-state"

// runEmbedded runs a pipeline on a broker of its own. Unless the user chose the state folder, that
// is removed once there is nothing to resume.
func runEmbedded(ctx context.Context, pipeline stage.Pipeline, state string, targets []string) (err error) {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // a closed pipe must not skip the tidying
	chosen := state != ""
	if first := slices.IndexFunc(targets, sink.IsFile); !chosen && first >= 0 {
		state = stateBeside(targets[first])
	}
	pipeline.Resumable = state != ""
	if !pipeline.Resumable {
		if state, err = os.MkdirTemp("", "*"+stateSuffix); err != nil {
			return err
		}
	}
	server, err := broker.Start(broker.Options{State: state})
	if err != nil {
		return err
	}
	err = runOn(ctx, server, pipeline)
	server.Stop()
	if !chosen && (stage.Ended(err) || !pipeline.Resumable) {
		err = errors.Join(err, os.RemoveAll(state))
	}
	return err
}

func runOn(ctx context.Context, server *broker.Broker, pipeline stage.Pipeline) (err error) {
	b, err := bus.Connect(ctx, bus.Options{InProcess: server})
	if err != nil {
		return err
	}
	defer b.Close()
	watching, stopWatching := context.WithCancel(context.Background())
	fault := make(chan error)
	go func() {
		err := server.Wait(watching)
		b.Close() // which stops every stage
		fault <- err
	}()
	defer func() {
		stopWatching()
		err = cmp.Or(<-fault, err)
	}()
	// Nobody else can reach this broker, so whoever had clips in hand died with an earlier process.
	if err := stage.ResetWorkers(ctx, b); err != nil {
		return err
	}
	return pipeline.Run(ctx, b)
}

// stateBeside names a folder in the deepest one that does not depend on the source.
func stateBeside(target string) string {
	fixed, _, _ := strings.Cut(target, "{source}")
	folder, _ := filepath.Split(fixed)
	name := strings.ReplaceAll(target[len(folder):], string(filepath.Separator), "-")
	return filepath.Join(folder, name+stateSuffix)
}
