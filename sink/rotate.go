package sink

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"roadstream/event"
)

// Rotation cuts a file of events into numbered segments. A zero field sets no limit.
type Rotation struct {
	Size  int64         // of a segment, in bytes; only a segment of one event can be larger
	Every time.Duration // a segment this old takes no more events
	Keep  int           // segments, with the open one
}

// ErrDumpRotation says that a .txt target was asked to rotate.
var ErrDumpRotation = errors.New("a dump cannot rotate, since its lines name no run; give it a sink of its own")

// rotatingFiles is a .jsonl or .msgpack target with a Rotation.
type rotatingFiles struct {
	pattern string
	options Options
	format  format

	places map[string]place // of every file written to, at the last commit
	open   map[string]*segments
	record []byte
}

func openEvents(pattern string, options Options, format format) (Output, error) {
	plain, err := openEventFiles(pattern, options, format)
	if err != nil || options.Rotation == (Rotation{}) {
		return plain, err
	}
	return &rotatingFiles{
		pattern: plain.pattern, options: options, format: format,
		places: map[string]place{}, open: map[string]*segments{},
	}, nil
}

func (r *rotatingFiles) Resume(bookmark []byte) (intact bool, err error) {
	if err := r.Close(); err != nil {
		return false, err
	}
	intact = bookmark != nil && msgpack.Unmarshal(bookmark, &r.places) == nil
	for path, place := range r.places {
		if !place.holdsIn(path) {
			slog.Warn("an output is not as it was left; writing again what it lacks", "file", path)
			intact = false
			delete(r.places, path)
		}
	}
	return intact, nil
}

func (r *rotatingFiles) WriteEvent(_ context.Context, e *event.Event) error {
	file, err := r.file(PathFor(r.pattern, e.Source))
	if err != nil {
		return err
	}
	if beginsLiveRun(e) && !file.Live {
		if err := file.noteLive(); err != nil {
			return err
		}
	}
	if r.record, err = r.format.encode(r.record[:0], e); err != nil {
		return err
	}
	return file.append(e.Run, e.Seq, r.record)
}

func (r *rotatingFiles) file(path string) (*segments, error) {
	if open := r.open[path]; open != nil {
		return open, nil
	}
	if len(r.open) == maxOpenFiles {
		if err := r.Close(); err != nil {
			return nil, err
		}
	}
	_, resumed := r.places[path]
	file, err := openSegments(path, r.options.Rotation, r.format, r.options.Replace && !resumed)
	if err == nil {
		r.open[path] = file
	}
	return file, err
}

func (r *rotatingFiles) Flush() error {
	for _, file := range r.open {
		if err := file.files.Flush(); err != nil {
			return err
		}
	}
	return nil
}

func (r *rotatingFiles) Commit() (_ []byte, err error) {
	for path, file := range r.open {
		if r.places[path], err = file.commit(); err != nil {
			return nil, err
		}
	}
	return msgpack.Marshal(r.places)
}

func (r *rotatingFiles) Close() error {
	_, err := r.Commit()
	for _, file := range r.open {
		err = errors.Join(err, file.files.Close())
	}
	clear(r.open)
	return err
}
