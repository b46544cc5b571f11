package pipeline

import (
	"context"
	"crypto/sha256"
	"fmt"

	"roadstream/event"
	"roadstream/internal/clip/wire"
	"roadstream/internal/pipeline/bus"
)

// runRecord is ingest's word that a source has an unfinished run. Every stage drops the clips of any
// other run.
type runRecord struct {
	Run         string
	Fingerprint string // of the content and the settings; a run with the same one resumes
	Live        bool
	Started     bool   // false while the run waits its turn in a list of files
	EventsFrom  uint64 // none of the run's events is before this position
	RawFrom     uint64
}

func (r runRecord) from(stream bus.Stream) uint64 {
	if stream == bus.Raw {
		return r.RawFrom
	}
	return r.EventsFrom
}

// progress is how far tube has come with a run.
type progress struct {
	Run     string
	Next    int          // the first clip that has not become events
	At      wire.Moment  // the last frame reported
	Lost    int          // the frames reported in gaps
	Blind   float64      `msgpack:",omitempty"` // the seconds of the blind spells that have ended
	Outcome *wire.Status // set once the run has ended
}

// snapshot is all that tube needs to carry on.
type snapshot struct {
	Progress  progress
	Seq       uint64 // of the last event
	Queue     int64  `msgpack:",omitempty"` // when the queue was made that its clips came from
	Offline   bool   // the last status said that no frames follow
	Tubes     []byte
	Located   bool   `msgpack:",omitempty"` // some frame has had a GPS fix
	Estimates []byte `msgpack:",omitempty"`
	Sight     sight
	Flawed    map[string]string `msgpack:",omitempty"` // the files that have shown damage, for the run's end
	Watch     string            // the watch rules that the run began with
	Watched   []byte
	Detector  wire.Detector
	Corrector wire.Corrector
	// Position is that of the last frame linked, which after a gap is not the last frame reported.
	Position *event.Position `msgpack:",omitempty"`
}

// progressOf reads the snapshot of a run, which is at its beginning if it has none.
func progressOf(ctx context.Context, b *bus.Bus, source, run string) (progress, error) {
	var saved struct{ Progress progress }
	if _, err := b.Get(ctx, bus.Snapshots, source, &saved); err != nil || saved.Progress.Run != run {
		return progress{Run: run}, err
	}
	if end := saved.Progress.Outcome; end != nil {
		end.Cause = wire.CauseOf(end.State, end.Cause, end.Detail)
	}
	return saved.Progress, nil
}

// awaited reports whether tube is still waiting for a clip.
func awaited(ctx context.Context, b *bus.Bus, clip *wire.Clip) (bool, error) {
	var current runRecord
	if _, err := b.Get(ctx, bus.Runs, clip.Source, &current); err != nil || current.Run != clip.Run {
		return false, err
	}
	reached, err := progressOf(ctx, b, clip.Source, clip.Run)
	return reached.Outcome == nil && reached.Next <= clip.Number, err
}

const startedTopic = "started" // carries the name of a source that needs a tube

func progressTopic(source string) string {
	return fmt.Sprintf("progress.%.8x", sha256.Sum256([]byte(source)))
}

func ingestLease(source string) string { return "ingest " + source }
