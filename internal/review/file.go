package review

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"os"

	"roadstream/event"
	"roadstream/internal/store/eventfile"
	"roadstream/internal/support/pack"
)

// Open indexes a file of events, which it never changes or locks.
func Open(ctx context.Context, path string) (l *Library, err error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, fmt.Errorf("%s is a folder; give a .sqlite, .jsonl or .msgpack file that run wrote", path)
	case eventfile.IsDatabase(path):
		if l, err = openDatabase(ctx, path); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		return l, nil
	case info.Mode().IsRegular():
		l, err = openInPlace(ctx, path)
	}
	if l == nil {
		l, err = openCopy(ctx, path)
	}
	if err != nil {
		return nil, err
	}
	for _, d := range l.drives {
		d.settle()
	}
	return l, nil
}

// records is the store of a file that is as we wrote it.
type records struct {
	*os.File
	decode func([]byte) (*event.Event, error)
}

func (r records) event(_ context.Context, at place) (*event.Event, error) {
	record := make([]byte, at.size)
	if _, err := r.ReadAt(record, at.at); errors.Is(err, io.EOF) {
		return nil, errChanged
	} else if err != nil {
		return nil, err
	}
	return r.decode(record)
}

// openInPlace fails on a file that is in another form than we write, or is damaged before its end.
func openInPlace(ctx context.Context, path string) (*Library, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	split, skim, decode := splitLines, skimJSON, decodeJSON
	var first [1]byte
	if n, _ := file.ReadAt(first[:], 0); n == 1 && pack.BeginsMap(first[0]) {
		split, skim, decode = pack.Split, skimMessage, decodeMessage
	}
	l := newLibrary(records{file, decode}, true)
	scanner := bufio.NewScanner(file)
	scanner.Buffer(make([]byte, 1<<20), 4*pack.MaxBytes)
	scanner.Split(split)
	for at := int64(0); err == nil && scanner.Scan(); at += int64(len(scanner.Bytes())) {
		var e *event.Event
		if e, err = skim(scanner.Bytes()); err == nil {
			l.index(l.driveOf(e), e, place{at, int32(len(scanner.Bytes()))})
			err = ctx.Err()
		}
	}
	if errors.Is(scanner.Err(), io.ErrUnexpectedEOF) && len(l.drives) > 0 {
		l.note("The file ends in the middle of an event. It is still being written, or was cut short.")
	} else {
		err = errors.Join(err, scanner.Err())
	}
	if err != nil {
		_ = l.Close()
		return nil, err
	}
	return l, nil
}

// splitLines keeps the line breaks, so that the lines' lengths add up to their places.
func splitLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	if end := bytes.IndexByte(data, '\n'); end >= 0 {
		return end + 1, data[:end+1], nil
	}
	if !atEOF || len(data) == 0 {
		return 0, nil, nil
	}
	if bytes.HasPrefix(data, []byte("{")) && !json.Valid(data) && bytes.Count(data, []byte(`"seq":`)) <= 1 {
		return 0, nil, io.ErrUnexpectedEOF
	}
	return len(data), data, nil
}

// openCopy reads whatever the events command can, into a temporary file.
func openCopy(ctx context.Context, path string) (*Library, error) {
	copied := &spool{capacity: math.MaxInt64}
	l := newLibrary(copied, true)
	for e, err := range (eventfile.Reader{BeforeRead: ctx.Err}).Salvage(path) {
		if err != nil && len(l.drives) > 0 && ctx.Err() == nil {
			slog.Warn("showing the events that can be read", "error", err)
			l.note("Only some of the events can be read: %v.", err)
			break
		}
		var at place
		if err == nil {
			at, err = copied.write(e)
		}
		if err != nil {
			_ = l.Close()
			return nil, err
		}
		l.index(l.driveOf(e), e, at)
	}
	return l, nil
}
