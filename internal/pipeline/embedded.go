package pipeline

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"roadstream/internal/pipeline/broker"
	"roadstream/internal/pipeline/bus"
	"roadstream/internal/support/monitor"
	"roadstream/internal/support/output"
	"roadstream/sink"
)

// StateSuffix ends the name of every folder that holds unfinished work.
const StateSuffix = ".roadstream-state"

// Embedded says where a pipeline's own broker keeps its state. With neither State nor Beside, the
// folder is temporary and the run cannot be resumed, unless a camera's events go to a server.
type Embedded struct {
	State   string // a folder that the user chose, which is never removed
	Beside  string // otherwise an output file, beside which the folder stays until the run has ended
	Storage bus.Storage
}

// RunEmbedded is Run on a broker inside this process.
func (p Pipeline) RunEmbedded(ctx context.Context, e Embedded) error {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // a closed pipe must not skip the tidying
	if e.State == "" && e.Beside == "" {
		e.Beside = p.placeForOwed()
	}
	state, err := e.folder()
	if err != nil {
		return err
	}
	server, err := broker.Start(broker.Options{State: state, Replay: p.Replace})
	if err != nil {
		return err
	}
	p.Resumable = e.State != "" || e.Beside != ""
	owes, err := p.runOn(ctx, server, e.Storage)
	err = cmp.Or(server.Fault(), err)
	server.Stop()
	if server.LostStreams() && !p.Replace { // a replay makes again whatever they held
		err = errors.Join(err, &FailedError{"the state in " + state + " was damaged, so the outputs may lack the last events of the run before this one"})
	}
	if e.State == "" && (Ended(err) && !owes || !p.Resumable) {
		err = errors.Join(err, server.RemoveState())
	}
	return err
}

// placeForOwed stands in for an output file where a camera's events go only to servers, so that what those are
// owed outlives the process. It is empty if there is no such need, or no such place.
func (p Pipeline) placeForOwed() string {
	if p.Replace || !slices.ContainsFunc(p.Targets, func(t sink.Target) bool { return !t.IsStdout() }) {
		return ""
	}
	folder, err := output.StateFolder()
	if err == nil {
		err = os.MkdirAll(folder, 0o700)
	}
	if err != nil {
		slog.Warn("a power cut would lose the events that are still to be sent; give --state DIR", "error", err)
		return ""
	}
	var names []string // without the tokens or the later cameras, which may change
	for _, source := range p.Sources[:min(len(p.Sources), 1)] {
		names = append(names, source.Name())
	}
	for _, target := range p.Targets {
		if !target.IsStdout() {
			names = append(names, target.String())
		}
	}
	slices.Sort(names)
	return filepath.Join(folder, keyOf(strings.Join(names, "\n")))
}

func (e Embedded) folder() (string, error) {
	switch {
	case e.State != "":
		return e.State, nil
	case e.Beside == "":
		return os.MkdirTemp("", "*"+StateSuffix)
	}
	return sink.Beside(e.Beside, StateSuffix), nil
}

// runOn also reports whether a server that was left out still has a place in the state.
func (p Pipeline) runOn(ctx context.Context, server *broker.Broker, storage bus.Storage) (owes bool, err error) {
	connecting, stop := server.Bind(ctx)
	defer stop()
	b, err := bus.Connect(connecting, bus.Options{InProcess: server, Storage: storage, QueuesOnDisk: p.Replace})
	if err != nil {
		return false, err
	}
	defer b.Close()
	monitor.ReadyWhen(b.Connected)

	healthy, stopWatching := server.Bind(context.WithoutCancel(ctx))
	defer stopWatching()
	go steadyGarbage(healthy)
	context.AfterFunc(healthy, b.Close) // so that a full disk stops every stage

	// Nobody else can reach this broker, so whoever had clips in hand died with an earlier process.
	err = b.Retry(ctx, "reset the queues", func(ctx context.Context) error {
		return errors.Join(b.ResetQueue(ctx, bus.Clips), b.ResetQueue(ctx, bus.Detections))
	})
	if err != nil {
		return false, err
	}
	err = p.Run(ctx, b)
	left, _ := cursorsWith[cursor](healthy, b, "Server") // a broker that fails says so itself
	return p.Inherits && len(left) > 0, err
}
