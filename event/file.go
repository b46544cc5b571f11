package event

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"iter"

	"roadstream/internal/support/pack"
	"roadstream/internal/support/textfile"
)

// MaxRecordBytes is the most that one event may take in a file.
const MaxRecordBytes = 4 * pack.MaxBytes

// Format is how a file encodes its events.
type Format string

// The formats that can be read. roadstream writes the first two.
const (
	JSON    Format = "JSON"
	Msgpack Format = "msgpack"
	UTF16   Format = "JSON in UTF-16"
)

// A Record is what stands in a file where one event should.
type Record struct {
	Format Format
	Bytes  []byte // valid until the next record
	Number int    // of its first line, or of the message
	End    int64  // the offset just after it; in UTF-16, within the text as UTF-8
}

// Records splits a file without decoding it, and stops after an error. Every reader of files goes through it.
func Records(file io.Reader) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		buffered := bufio.NewReader(file)
		var objects objectSplitter
		r, source, split := Record{Format: JSON}, io.Reader(buffered), objects.split
		switch first, err := buffered.Peek(1); {
		case errors.Is(err, io.EOF):
			return
		case err != nil:
			yield(Record{Format: JSON, Number: 1}, err)
			return
		case pack.BeginsMap(first[0]):
			r.Format, split = Msgpack, pack.Split
		case first[0] >= 0xfe:
			r.Format, source = UTF16, textfile.AsUTF8(buffered)
		}
		scanner := bufio.NewScanner(source)
		scanner.Buffer(make([]byte, 256<<10), MaxRecordBytes)
		scanner.Split(func(data []byte, atEOF bool) (advance int, record []byte, err error) {
			advance, record, err = split(data, atEOF)
			r.End += int64(advance)
			return advance, record, err
		})
		for more := true; more; {
			more = scanner.Scan()
			if r.Bytes, r.Number = scanner.Bytes(), r.Number+1; r.Format != Msgpack {
				r.Number = max(objects.line, 1)
			}
			if more && !yield(r, nil) {
				return
			}
		}
		if err := scanner.Err(); errors.Is(err, bufio.ErrTooLong) {
			yield(r, fmt.Errorf("not an event: it does not end within %d bytes", MaxRecordBytes))
		} else if err != nil {
			yield(r, err)
		}
	}
}

// Decode returns the record's event.
func (r Record) Decode() (*Event, error) {
	if r.Format == Msgpack {
		return Unmarshal(r.Bytes)
	}
	if len(r.Bytes) == 0 || r.Bytes[0] != '{' {
		return nil, fmt.Errorf("not an event: want a JSON object, not %.20q", r.Bytes)
	}
	var e Event
	return e.checked(textfile.DecodeJSON(r.Bytes, &e))
}

func (r Record) locate(err error) error {
	if r.Format == Msgpack {
		return fmt.Errorf("message %d: %w", r.Number, err)
	}
	return fmt.Errorf("line %d: %w", r.Number, err)
}

// Read yields the events of a .jsonl or .msgpack file, and stops after the first error. JSON may also
// be indented, or be one list. A file that ends inside an event yields an error that wraps io.ErrUnexpectedEOF.
func Read(file io.Reader) iter.Seq2[*Event, error] {
	return ReadSkipping(file, func(error) bool { return false })
}

// ReadSkipping is [Read], but asks skip about each line of JSON that is damaged. If the answer is true,
// it carries on with the next event that is whole.
func ReadSkipping(file io.Reader, skip func(damage error) bool) iter.Seq2[*Event, error] {
	return func(yield func(*Event, error) bool) {
		skippedLine := 0
		for r, err := range Records(file) {
			var e *Event
			if err == nil {
				e, err = r.Decode()
				if err != nil && r.Format != Msgpack && (r.Number == skippedLine || skip(r.locate(err))) {
					skippedLine = r.Number
					continue
				}
			}
			if err != nil {
				err = r.locate(err)
			}
			if !yield(e, err) || err != nil {
				return
			}
		}
	}
}
