package sink

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"

	"roadstream/event"
	"roadstream/internal/support/output"
	"roadstream/internal/support/pack"
)

// codec is a way to lay events end to end.
type codec struct {
	encode Encoding
	split  bufio.SplitFunc // fails with errTorn on a torn last record
	scan   bufio.SplitFunc // reads on past what split would refuse
	lines  bool
}

var (
	jsonLines       = codec{AppendJSON, splitLines(judgeJSON), bufio.ScanLines, true}
	msgpackMessages = codec{appendMsgpack, splitMessages, pack.Split, false}
)

func judgeJSON(last []byte) error {
	const opening = `{"v":`
	switch {
	case json.Valid(last):
		return nil
	case bytes.HasPrefix(last, []byte(opening)) || bytes.HasPrefix([]byte(opening), last):
		return errTorn
	}
	return errForeign
}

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
	e.files, err = openFiles(pattern, options, layout{lines: codec.lines, inspect: e.inspect, recognises: output.HasEvents})
	return e, err
}

// Resume forgets what the files had, since they may have lost it.
func (f *eventFiles) Resume(cursor []byte) (intact bool, err error) {
	clear(f.has)
	return f.files.Resume(cursor)
}

func (f *eventFiles) inspect(uncommitted io.Reader, _ bool) (int64, error) {
	found := map[string]uint64{} // counts only if the file is sound
	whole, err := wholeRecords(uncommitted, f.split, func(record []byte) error {
		e, err := decodeRecord(record)
		if e != nil {
			found[e.Run] = max(found[e.Run], e.Seq)
		}
		return err
	})
	if err != nil {
		return 0, err
	}
	for run, seq := range found {
		f.has[run] = max(f.has[run], seq)
	}
	return whole, nil
}

// decodeRecord returns nil for a blank line.
func decodeRecord(record []byte) (last *event.Event, _ error) {
	for e, err := range event.Read(bytes.NewReader(record)) {
		if err != nil {
			return nil, errors.Unwrap(err) // its place within one record says nothing
		}
		last = e
	}
	return last, nil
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

func (c codec) setups(path string, visit func(*event.Event)) {
	c.salvage(path, "setup", func(e *event.Event) {
		if e.Setup != nil {
			visit(e)
		}
	})
}

// salvage visits the events that can be read in a file, and that contain a word. Looking for that is
// much quicker than decoding.
func (c codec) salvage(path, word string, visit func(*event.Event)) {
	file, err := os.Open(path)
	if err != nil {
		return // there is none, or the sink cannot open it either
	}
	defer file.Close()
	records := bufio.NewScanner(file)
	records.Buffer(make([]byte, bufferSize), 4*pack.MaxBytes)
	for records.Split(c.scan); records.Scan(); {
		if !bytes.Contains(records.Bytes(), []byte(word)) {
			continue
		}
		for e, err := range event.Read(bytes.NewReader(records.Bytes())) {
			if err == nil {
				visit(e)
			}
		}
	}
}

func beginsLiveRun(e *event.Event) bool { return e.Setup != nil && e.Setup.Live }
