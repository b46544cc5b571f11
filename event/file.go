package event

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"

	"roadstream/internal/support/pack"
	"roadstream/internal/support/textfile"
)

const maxRecordBytes = 4 * pack.MaxBytes

// Read yields the events of a .jsonl or .msgpack file, and stops after the first error. JSON may also
// be indented, or be one list. A file that ends inside an event yields an error that wraps io.ErrUnexpectedEOF.
func Read(file io.Reader) iter.Seq2[*Event, error] {
	return ReadSkipping(file, func(error) bool { return false })
}

// ReadSkipping is [Read], but asks skip about each line of JSON that is damaged. If the answer is true,
// it carries on with the next event that is whole.
func ReadSkipping(file io.Reader, skip func(damage error) bool) iter.Seq2[*Event, error] {
	return func(yield func(*Event, error) bool) {
		buffered := bufio.NewReader(file)
		var objects objectSplitter
		number, skippedLine := 1, 0
		split, decode := objects.split, unmarshalJSON
		place := func() string { return fmt.Sprint("line ", max(objects.line, 1)) }
		var source io.Reader = buffered
		first, _ := buffered.Peek(1)
		packed := len(first) == 1 && pack.BeginsMap(first[0])
		if packed {
			split, decode = pack.Split, Unmarshal
			place = func() string { return fmt.Sprint("message ", number) }
		} else {
			source = textfile.AsUTF8(buffered)
		}
		records := bufio.NewScanner(source)
		size := 256 << 10
		if held, inMemory := file.(*bytes.Reader); inMemory { // often one event, from a row or a line
			size = min(size, int(held.Size())+1)
		}
		records.Buffer(make([]byte, size), maxRecordBytes)
		for records.Split(split); records.Scan(); number++ {
			e, err := decode(records.Bytes())
			if err != nil {
				err = fmt.Errorf("%s: %w", place(), err)
				if packed || objects.line != skippedLine && !skip(err) {
					yield(nil, err)
					return
				}
				skippedLine = objects.line
				continue
			}
			if !yield(e, nil) {
				return
			}
		}
		err := records.Err()
		if errors.Is(err, bufio.ErrTooLong) {
			err = fmt.Errorf("not an event: it does not end within %d bytes", maxRecordBytes)
		}
		if err != nil {
			yield(nil, fmt.Errorf("%s: %w", place(), err))
		}
	}
}

func unmarshalJSON(object []byte) (*Event, error) {
	if object[0] != '{' {
		return nil, fmt.Errorf("not an event: want a JSON object, not %.20q", object)
	}
	var e Event
	if err := textfile.DecodeJSON(object, &e); err != nil {
		return nil, fmt.Errorf("not an event: %w", err)
	}
	return &e, e.check()
}
