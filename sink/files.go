package sink

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"os"
	"syscall"

	"roadstream/internal/support/output"
)

const bufferSize = 256 << 10

// files is a pool of plain files. Its cursor is where they end, so after
// a crash only the bytes past a cursor need looking at.
type files struct {
	pool[*file, fileEnd]
	replace bool
	framing
}

// framing is what files must know of their records.
type framing struct {
	lines bool // records end in a newline
	// inspect reads what an earlier process left past the cursor, and returns how many of those
	// bytes are whole records. Ours says that a cursor names the file.
	inspect func(uncommitted *io.SectionReader, ours bool) (whole int64, err error)
	// recognises tells from its beginning that roadstream wrote a file, which may be damaged.
	recognises func(head []byte) bool
}

// fileEnd is the cursor of a plain file. The checksum of its last bytes tells it from another file as long.
type fileEnd struct {
	Size     int64
	Checksum uint32
}

func endAt(file io.ReaderAt, size int64) (fileEnd, error) {
	tail := make([]byte, min(size, 4096))
	_, err := file.ReadAt(tail, size-int64(len(tail)))
	return fileEnd{size, crc32.ChecksumIEEE(tail)}, err
}

func (e fileEnd) holdsIn(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return e.Size == 0
	}
	defer file.Close()
	now, err := endAt(file, e.Size)
	return err == nil && now == e
}

type file struct {
	*bufio.Writer
	os    *os.File
	owner *files
	// uncommitted is what an earlier process wrote past the cursor.
	uncommitted *io.SectionReader
}

func openFiles(pattern string, options Options, framing framing) (*files, error) {
	f := &files{replace: options.Replace, framing: framing}
	return f, f.init(pattern, f.openFile)
}

func (f *files) Resume(cursor []byte) (intact bool, err error) {
	intact, err = f.restore(cursor, f.replace)
	if err != nil {
		return false, err
	}
	if !intact {
		for path := range f.cursors {
			f.cursors[path] = fileEnd{}
		}
	}
	if _, err := os.Stat(f.pattern); err != nil || f.replace {
		return intact, nil //nolint:nilerr // there is nothing to mend yet
	}
	_, err = f.file(f.pattern) // a torn record is mended even if no more events come
	return intact, err
}

func (f *files) openFile(path string) (*file, error) {
	opened, err := f.openAsItIs(path)
	if !isOfContent(err) || !f.wrote(path) {
		return opened, err
	}
	if err := f.setAside(path, errors.Unwrap(err)); err != nil {
		return nil, err
	}
	f.cursors[path] = fileEnd{}
	return f.openAsItIs(path)
}

// wrote goes by content, since someone may have put another file where a cursor points.
func (f *files) wrote(path string) bool {
	_, known := f.cursors[path]
	head := output.Head(path)
	return !output.IsDatabase(head) && f.recognises(head) || known && bytes.HasPrefix(head, zeros)
}

func (f *files) openAsItIs(path string) (*file, error) {
	handle, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return nil, err
	}
	uncommitted, err := f.mend(handle)
	if err != nil {
		_ = handle.Close()
		return nil, fmt.Errorf("cannot add to %s: %w", path, err)
	}
	return &file{bufio.NewWriterSize(handle, bufferSize), handle, f, uncommitted}, nil
}

// mend leaves a file ending in a whole record, and returns its part past the cursor.
func (f *files) mend(handle *os.File) (*io.SectionReader, error) {
	if err := syscall.Flock(int(handle.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, output.ErrClaimed // through a hard link, which a claim on its name does not cover
	}
	end, known := f.cursors[handle.Name()]
	var whole int64
	if known || !f.replace {
		var err error
		whole, err = f.inspect(io.NewSectionReader(handle, end.Size, math.MaxInt64-end.Size), known)
		if err != nil {
			return nil, err
		}
	}
	f.cursors[handle.Name()] = end
	if err := handle.Truncate(end.Size + whole); err != nil {
		return nil, err
	}
	last := []byte{'\n'}
	if _, err := handle.ReadAt(last, end.Size+whole-1); err == nil && f.lines && last[0] != '\n' {
		if _, err := handle.WriteString("\n"); err != nil {
			return nil, err
		}
		whole++
	}
	return io.NewSectionReader(handle, end.Size, whole), nil
}

func (f *file) Sync() error {
	if err := errors.Join(f.Flush(), f.os.Sync()); err != nil {
		return err
	}
	info, err := f.os.Stat()
	if err != nil {
		return err
	}
	// Bytes that the replay has yet to reach stay past the cursor.
	f.owner.cursors[f.os.Name()], err = endAt(f.os, info.Size()-f.unreplayed())
	return err
}

// Close unlocks first, since a child that is just starting shares the descriptor, and would keep the lock.
func (f *file) Close() error {
	err := f.Sync()
	_ = syscall.Flock(int(f.os.Fd()), syscall.LOCK_UN)
	return errors.Join(err, f.os.Close())
}

func (f *file) unreplayed() int64 {
	replayed, _ := f.uncommitted.Seek(0, io.SeekCurrent)
	return f.uncommitted.Size() - replayed
}

// replayed notes that what an earlier process wrote is all behind the sink now.
func (f *file) replayed() { _, _ = f.uncommitted.Seek(0, io.SeekEnd) }
