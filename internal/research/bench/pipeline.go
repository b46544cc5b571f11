package bench

import (
	"cmp"
	"context"
	"iter"
	"os"
	"path/filepath"
	"time"

	"roadstream/correct"
	"roadstream/event"
	"roadstream/internal/clip/wire"
	"roadstream/internal/pipeline"
	"roadstream/rules"
	"roadstream/sink"
)

// timePipeline times a source's way through the stages and a broker on disk, into a .jsonl file, with the
// default settings of `roadstream run`. The source is cut off after the given time.
func timePipeline(ctx context.Context, source pipeline.Source, detector pipeline.Worker, limit time.Duration) (Speed, error) {
	corrector, err := pipeline.NewCorrector(ctx, correct.Options{Rules: rules.Default(), Policy: correct.Likelihood, Threshold: 0.5})
	if err != nil {
		return Speed{}, err
	}
	folder, err := os.MkdirTemp("", "roadstream-bench-")
	if err != nil {
		return Speed{}, err
	}
	defer os.RemoveAll(folder)
	output, err := sink.Open(filepath.Join(folder, "events.jsonl"), sink.Options{Replace: true})
	if err != nil {
		return Speed{}, err
	}
	defer output.Close()

	sent := &excerpt{Source: source, limit: limit}
	p := pipeline.Pipeline{
		Ingest:   pipeline.Ingest{Sources: []pipeline.Source{sent}},
		Detector: detector, Corrector: corrector, Replace: true,
		Targets: []sink.Target{{Name: "bench", Events: output.(sink.EventWriter)}},
	}
	return timed(func() (int, error) {
		err := p.RunEmbedded(ctx, pipeline.Embedded{State: filepath.Join(folder, "state")}) // which fails unless every frame that was sent is written
		return sent.frames, cmp.Or(context.Cause(ctx), err)
	})
}

// excerpt is as much of a source as can be sent in a given time, and at least a clip of frames.
type excerpt struct {
	pipeline.Source
	limit  time.Duration
	frames int
}

func (e *excerpt) Clips(ctx context.Context, from int) iter.Seq[*wire.Clip] {
	return func(yield func(*wire.Clip) bool) {
		end := time.Now().Add(e.limit)
		for clip := range e.Source.Clips(ctx, from) {
			if e.frames > 0 && time.Now().After(end) {
				clip = wire.Marker(event.Finished, "")
			}
			e.frames += len(clip.Frames)
			if !yield(clip) || clip.EndsRun() {
				return
			}
		}
	}
}
