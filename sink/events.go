package sink

import (
	"context"
	"errors"
	"io"

	"roadstream/event"
	"roadstream/internal/store/eventfile"
	"roadstream/internal/support/output"
)

// codec is a way to lay events end to end.
type codec struct {
	format event.Format
	encode Encoding
}

var (
	jsonLines       = codec{event.JSON, AppendJSON}
	msgpackMessages = codec{event.Msgpack, appendMsgpack}
)

func appendMsgpack(record []byte, e *event.Event) ([]byte, error) {
	message, err := event.Marshal(e)
	return append(record, message...), err
}

// eventFiles is a .jsonl or .msgpack target. It learns from the files which events they have.
type eventFiles struct {
	*files
	codec
	has map[string]uint64 // run to the last seq that an earlier process wrote
}

func (c codec) open(pattern string, options Options) (Target, error) {
	if options.Rotation != (Rotation{}) {
		rotating, err := openRotatingFiles(pattern, options, c)
		return Target{Events: rotating}, err
	}
	plain, err := openEventFiles(pattern, options, c)
	return Target{Events: plain}, err
}

func openEventFiles(pattern string, options Options, codec codec) (*eventFiles, error) {
	e := &eventFiles{codec: codec, has: map[string]uint64{}}
	var err error
	lines := codec.format == event.JSON
	e.files, err = openFiles(pattern, options, framing{lines: lines, inspect: e.inspect, recognises: output.HasEvents})
	return e, err
}

// Resume forgets what the files had, since they may have lost it.
func (f *eventFiles) Resume(cursor []byte) (intact bool, err error) {
	clear(f.has)
	return f.files.Resume(cursor)
}

func (f *eventFiles) inspect(uncommitted *io.SectionReader, _ bool) (int64, error) {
	found := map[string]uint64{} // counts only if the file is sound
	whole, err := eventfile.Whole(uncommitted, f.format, "", func(_ []byte, e *event.Event) error {
		found[e.Run] = max(found[e.Run], e.Seq)
		return nil
	})
	if err != nil {
		return 0, err
	}
	for run, seq := range found {
		f.has[run] = max(f.has[run], seq)
	}
	return whole, nil
}

func (f *eventFiles) WriteEvent(_ context.Context, e *event.Event) error {
	file, err := f.fileFor(e.Source)
	if err != nil || e.Seq <= f.has[e.Run] {
		return err
	}
	file.replayed()
	record, err := f.encode(file.AvailableBuffer(), e)
	if err == nil {
		_, err = file.Write(record)
	}
	return err
}

func (c codec) holdsLiveRun(path string, rotation Rotation) (live bool) {
	if rotation == (Rotation{}) {
		c.setups(path, func(e *event.Event) { live = live || beginsLiveRun(e) })
		return live
	}
	ledger, err := readLedger(path) // any other error stops the sink before it deletes
	if errors.Is(err, errLedgerDamaged) {
		ledger = rebuildLedger(path, c)
	}
	return ledger.Live
}

func (codec) setups(path string, visit func(*event.Event)) {
	eventfile.Search(path, "setup", func(e *event.Event) {
		if e.Setup != nil {
			visit(e)
		}
	})
}

func beginsLiveRun(e *event.Event) bool { return e.Setup != nil && e.Setup.Live }
