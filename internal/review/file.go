package review

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"os"

	"roadstream/internal/store/eventfile"
)

// Open indexes a file of events, and holds no lock on it. One that is no database is copied to a temporary one.
func Open(ctx context.Context, path string) (*Library, error) {
	l, err := openEvents(ctx, path)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() { // a pipe
		path = ""
	}
	l.verdicts = verdictsOf(path)
	return l, nil
}

func openEvents(ctx context.Context, path string) (*Library, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, fmt.Errorf("%s is a folder; give a .sqlite, .jsonl or .msgpack file that run wrote", path)
	case eventfile.IsDatabase(path):
		l, err := openDatabase(path)
		if err != nil {
			err = fmt.Errorf("%s: %w", path, err)
		}
		return l, err
	}
	l, err := newTemporary(math.MaxInt64)
	if err != nil {
		return nil, err
	}
	if err := l.copyFile(ctx, path); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	for _, d := range l.drives {
		d.sortBySeq()
	}
	return l, nil
}

func (l *Library) copyFile(ctx context.Context, path string) error {
	for e, err := range (eventfile.Reader{BeforeRead: ctx.Err}).Salvage(path) {
		switch {
		case err == nil:
			d := l.driveOf(e)
			id, err := l.temp.Add(d.id, e)
			if err != nil {
				return fmt.Errorf("cannot copy %s to a temporary database; TMPDIR says where that goes: %w", path, err)
			}
			l.index(d, e, id)
		case len(l.drives) == 0 || ctx.Err() != nil:
			return err
		case errors.Is(err, io.ErrUnexpectedEOF):
			l.note("The file ends in the middle of an event. It is still being written, or was cut short.")
		default:
			slog.Warn("showing the events that can be read", "error", err)
			l.note("Only some of the events can be read: %v.", err)
		}
	}
	return nil
}
