package sink

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"

	"roadstream/event"
)

// format is a way to lay events end to end.
type format struct {
	encode Encoding
	split  bufio.SplitFunc // fails with errTorn on a torn last record
	lines  bool
}

var (
	jsonLines       = format{AppendJSON, splitLines(judgeJSON), true}
	msgpackMessages = format{appendMsgpack, splitMessages, false}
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
	format
	has map[string]uint64 // run to the last seq that an earlier process wrote
}

func openEventFiles(pattern string, options Options, format format) (*eventFiles, error) {
	e := &eventFiles{format: format, has: map[string]uint64{}}
	var err error
	e.files, err = openFiles(pattern, options, format.lines, e.inspect)
	return e, err
}

func (f *eventFiles) inspect(unmarked io.Reader, _ bool) (int64, error) {
	return wholeRecords(unmarked, f.split, func(record []byte) error {
		for e, err := range event.Read(bytes.NewReader(record)) {
			if err != nil {
				return errors.Unwrap(err) // its place within one record says nothing
			}
			f.has[e.Run] = max(f.has[e.Run], e.Seq)
		}
		return nil
	})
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
