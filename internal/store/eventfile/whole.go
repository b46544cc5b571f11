package eventfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"roadstream/event"
	"roadstream/internal/support/output"
	"roadstream/internal/support/pack"
)

// ErrForeign is the error for a file that must not be added to.
var ErrForeign = errors.New("roadstream did not write this; move the file away or choose another")

// Whole reads a file that is to be added to, and so must be as a sink writes it. It visits the events whose
// records contain a word, and returns the file's size without a torn end. Any other damage is an error.
func Whole(file io.ReaderAt, format event.Format, word string, visit func([]byte, *event.Event) error) (int64, error) {
	var size int64
	var damage error
	for record, err := range event.Records(io.NewSectionReader(file, 0, 1<<62)) {
		var e *event.Event
		if err == nil && bytes.Contains(record.Bytes, []byte(word)) {
			e, err = record.Decode()
		}
		if err == nil && record.Format != format {
			err = fmt.Errorf("it holds %s, not %s", record.Format, format)
		} else if err == nil && format == event.JSON && bytes.Contains(record.Bytes, []byte("\n")) {
			err = errors.New("an event takes more than one line")
		}
		if damage = err; damage != nil {
			break
		}
		if size = record.End; e != nil {
			if err := visit(record.Bytes, e); err != nil {
				return 0, err
			}
		}
	}
	tail, err := io.ReadAll(io.NewSectionReader(file, size, event.MaxRecordBytes))
	switch {
	case err != nil:
		return 0, err
	case damage == nil && (format == event.JSON || len(tail) == 0):
		return size + int64(len(tail)), nil
	case len(tail) == event.MaxRecordBytes || errors.As(damage, new(*fs.PathError)):
		return 0, damage
	}
	blank := 0
	if format == event.JSON {
		blank = len(tail) - len(bytes.TrimLeft(tail, " \t\r\n"))
	}
	return size + int64(blank), checkTorn(tail[blank:], format, damage)
}

// checkTorn accepts a record that a crash cut short, and the zeros that a power cut leaves.
func checkTorn(tail []byte, format event.Format, damage error) error {
	const opening = `{"v":`
	text := bytes.TrimRight(tail, "\x00")
	switch {
	case len(text) == 0:
		return nil
	case text[0] == 0:
		return errors.New("it has a stretch of zero bytes")
	case format == event.Msgpack && pack.BeginsMap(text[0]):
		if _, _, err := pack.Split(tail, true); !errors.Is(err, io.ErrUnexpectedEOF) {
			return damage
		}
		if bytes.Count(tail, []byte(output.PackedEventMark)) > 1 {
			return errors.New("a message runs over those that follow it")
		}
		return nil
	case format == event.JSON && (bytes.Contains(text, []byte("\n")) || json.Valid(text)):
		return damage
	case format == event.JSON && bytes.HasPrefix([]byte(opening), text[:min(len(text), len(opening))]):
		return nil
	}
	return ErrForeign
}
