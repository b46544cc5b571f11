package sink

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"roadstream/internal/support/output"
	"roadstream/internal/support/pack"
)

// errTorn stops a scan at a record that a crash cut short, or at the zeros that a power cut left.
var errTorn = errors.New("torn record")

// zeros are too many to be anything but damage in a text.
var zeros = make([]byte, 8)

var errZeros = errors.New("it has a stretch of zero bytes")

var errForeign = errors.New("roadstream did not write this; move the file away or choose another")

// wholeRecords visits each record, and returns their size without a torn last one.
func wholeRecords(file io.Reader, split bufio.SplitFunc, visit func(record []byte) error) (size int64, err error) {
	records := bufio.NewScanner(file)
	records.Buffer(make([]byte, bufferSize), 4*pack.MaxBytes)
	records.Split(split)
	for err == nil && records.Scan() {
		err = visit(records.Bytes())
		if err == nil {
			size += int64(len(records.Bytes()))
		}
	}
	if err == nil {
		err = records.Err()
	}
	if err != nil && !errors.Is(err, errTorn) {
		return 0, err
	}
	return size, nil
}

// splitLines keeps the newlines. It asks what a last line without one is: whole (nil), errTorn or errForeign.
func splitLines(judge func(last []byte) error) bufio.SplitFunc {
	return func(data []byte, atEOF bool) (int, []byte, error) {
		if end := bytes.IndexByte(data, '\n'); end >= 0 {
			return end + 1, data[:end+1], nil
		}
		if !atEOF || len(data) == 0 {
			return 0, nil, nil
		}
		last := bytes.TrimRight(data, "\x00")
		if len(last) == 0 {
			return 0, nil, errTorn
		}
		if err := judge(last); err != nil {
			return 0, nil, err
		}
		return len(data), last, nil
	}
}

func splitMessages(data []byte, atEOF bool) (int, []byte, error) {
	switch {
	case len(data) == 0 || pack.BeginsMap(data[0]):
		size, message, err := pack.Split(data, atEOF)
		if errors.Is(err, io.ErrUnexpectedEOF) {
			err = errTorn
			if bytes.Count(data, []byte(output.PackedEventMark)) > 1 {
				err = errors.New("a message runs over those that follow it")
			}
		}
		return size, message, err
	case len(bytes.Trim(data, "\x00")) > 0:
		if data[0] == 0 {
			return 0, nil, errZeros
		}
		return 0, nil, errForeign
	case atEOF:
		return 0, nil, errTorn
	}
	return 0, nil, nil
}
