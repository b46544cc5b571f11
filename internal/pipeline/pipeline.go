// Package pipeline runs the five stages on the bus. It owns pulling, acknowledging, retrying and
// stopping, so that a stage's own code knows nothing of NATS.
//
// A clip travels through the files in this order:
//
//  1. ingest.go claims each source. ingest_feed.go numbers its clips and sends them, and
//     ingest_window.go keeps it only a few clips ahead of tube.
//  2. detect.go trades a clip's images for boxes, or sheds a live clip that has come too late.
//  3. correct.go gives each box admissible labels. Both of these run the loop in worker.go.
//  4. tube.go serves each source. tube_link.go puts its clips back in order, and publishes the events
//     that tube_sequencer.go makes of them.
//  5. sink.go copies the events to each output, and keeps a cursor for it. The mode, which has a file
//     of its own, knows what the output is to get, and what it lacks.
//
// This file runs all five in one process, pass.go feeds them until the outputs are whole, and
// embedded.go adds a broker. settle.go prepares an import. state.go is what the stages keep in the broker.
// docs/architecture.md says why nothing is lost on the way.
package pipeline

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"roadstream/internal/pipeline/bus"
	"roadstream/internal/store/archive"
	"roadstream/internal/support/wait"
	"roadstream/internal/watch"
	"roadstream/sink"
)

// Pipeline is all five stages in one process.
type Pipeline struct {
	Ingest
	Detector  Worker // nil if the sources bring their own detections
	Corrector Worker
	Watch     watch.File
	Linking   Linking
	Targets   []sink.Target // one that is opened again is replaced here
	// Replace says that the targets are to hold these sources and nothing else, and that none of them
	// is live. Whatever a target lacks is then made again.
	Replace bool
	// Archive, with Replace, makes the replay an import: what the targets hold of other footage stays.
	Archive *archive.Archive
	// DropOwed has it forget what it owes to the servers that are not among the targets.
	DropOwed bool
	// DetectSettings stands for the Detector's, since an import with nothing new loads none.
	DetectSettings map[string]string
	// Resumable says that the broker's state outlives this process. If it does not, an interrupted
	// file's run is closed, so that its tubes still end.
	Resumable bool
	// Inherits says that the broker is this process's alone, and that the targets are added to. The
	// live runs that a dead process left there are then this one's to close, and to write out.
	Inherits bool
}

// Run returns once the sinks have written the sources' last events. When ctx ends, files pause and
// live runs finish.
func (p Pipeline) Run(ctx context.Context, b *bus.Bus) error {
	if p.Replace && p.Window == 0 { // tube waits for the slowest clip, and the workers need others meanwhile
		p.Window = min(defaultWindow*max(inFlight(p.Detector)-1, 1), MaxWindow)
	}
	if err := askForRaw(ctx, b, p.Targets); err != nil {
		return err
	}
	orphans, err := p.claimOrphans(ctx, b)
	defer release(orphans)
	if err != nil {
		return err
	}

	stages := p.startStages(ctx, b, orphans)
	defer stages.stop()
	ctx, cancel := wait.Bind(ctx, stages.ctx)
	defer cancel()

	runs, err := p.claim(ctx, b, p.settings())
	defer release(runs)
	if err != nil {
		return err
	}
	defer context.AfterFunc(stages.ctx, func() { release(runs) })() // a live run cannot drain through a dead stage
	defer afterDrainTimeout(ctx, stages.abort)()
	if err := closeOrphans(ctx, orphans); err != nil {
		return err
	}
	if p.Archive != nil {
		if err := p.settle(ctx, b, runs); err != nil {
			return err
		}
	}

	sinks, err := p.feedUntilWhole(ctx, stages.ctx, b, runs, orphans)
	if stages.failure() != nil {
		return stages.failure()
	}
	if p.Archive != nil && ctx.Err() == nil {
		if failure := p.Archive.Finish(ctx, idsOf(runs)); Ended(err) { // an output that has failed would fail again
			err = errors.Join(err, failure)
		}
	}
	if !Ended(err) {
		return err
	}
	return errors.Join(err, forget(ctx, sinks, func(c *copier, ctx context.Context) error { return c.mode.forget(ctx) }),
		forget(ctx, runs, (*Run).Forget), forget(ctx, orphans, (*Run).Forget))
}

func (p Pipeline) startStages(ctx context.Context, b *bus.Bus, orphans []*Run) *background {
	var names []string
	for _, source := range p.Sources {
		names = append(names, source.Name())
	}
	stages := newBackground(ctx)
	if len(names) == 0 { // an import with nothing new
		return stages
	}
	p.Watch.WarnUnlessFor(names)
	for _, orphan := range orphans {
		names = append(names, orphan.name)
	}
	if p.Detector != nil {
		stages.start(func(ctx context.Context) error { return Detect(ctx, b, p.Detector) })
	}
	stages.start(func(ctx context.Context) error { return Correct(ctx, b, p.Corrector) })
	stages.start(func(ctx context.Context) error { return Tube(ctx, b, names, p.Watch.Text, p.Linking) })
	return stages
}

// settings is all that must be unchanged, besides the source, for a run to resume.
func (p Pipeline) settings() string {
	settings := p.Corrector.Identity()
	if p.Detector != nil {
		settings += " " + p.Detector.Identity()
	}
	if wantRaw(p.Targets) {
		settings += " raw"
	}
	if p.Archive != nil {
		settings += " append"
	}
	if p.Watch.Text != "" {
		settings += fmt.Sprintf(" watch %.8x", sha256.Sum256([]byte(p.Watch.Text)))
	}
	if p.Linking != DefaultLinking { // so that a run from before these settings still resumes
		settings += fmt.Sprint(" tubes ", p.Linking)
	}
	return settings
}
