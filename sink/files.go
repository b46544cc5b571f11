package sink

import (
	"bufio"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/vmihailenco/msgpack/v5"
)

const (
	sourceField  = "{source}"
	bufferSize   = 256 << 10
	maxOpenFiles = 128
	maxNameBytes = 180 // leaves room, within a file name's 255, for a digest and the rest of the target
)

// files is a target's one file, or its file for each source. Its bookmark is where they end, so after
// a crash only the bytes past a bookmark need looking at.
type files struct {
	pattern string
	replace bool
	lines   bool // records end in a newline
	// inspect reads what an earlier process left past the bookmark, and returns how many of those
	// bytes are whole records. Ours says that a bookmark names the file.
	inspect inspector

	marks map[string]mark // of every file written to, at the last commit
	open  map[string]*file
}

// A mark is the end of a file. The checksum of its last bytes tells it from another file as long.
type mark struct {
	Size     int64
	Checksum uint32
}

func markAt(file io.ReaderAt, size int64) (mark, error) {
	tail := make([]byte, min(size, 4096))
	_, err := file.ReadAt(tail, size-int64(len(tail)))
	return mark{size, crc32.ChecksumIEEE(tail)}, err
}

func (m mark) holdsIn(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return m.Size == 0
	}
	defer file.Close()
	now, err := markAt(file, m.Size)
	return err == nil && now == m
}

type inspector func(unmarked io.Reader, ours bool) (whole int64, err error)

type file struct {
	*bufio.Writer
	os *os.File
	// unmarked is what an earlier process wrote past the bookmark.
	unmarked *io.SectionReader
}

func openFiles(pattern string, options Options, lines bool, inspect inspector) (*files, error) {
	if err := checkWritable(pattern); err != nil {
		return nil, fmt.Errorf("cannot write to %s: %w", pattern, err)
	}
	pattern, err := filepath.Abs(pattern)
	return &files{
		pattern: pattern, replace: options.Replace, lines: lines, inspect: inspect,
		marks: map[string]mark{}, open: map[string]*file{},
	}, err
}

func checkWritable(pattern string) error {
	const writable = 2 // access(2)'s W_OK
	for path := filepath.Clean(pattern); ; path = filepath.Dir(path) {
		info, err := os.Stat(path)
		switch {
		case errors.Is(err, fs.ErrNotExist) && path != filepath.Dir(path):
		case err != nil:
			return errors.Unwrap(err)
		case path == filepath.Clean(pattern) && !info.Mode().IsRegular():
			return errors.New("it is not a regular file")
		default:
			return syscall.Access(path, writable)
		}
	}
}

// PathFor returns a target's path for a source. A name never leaves the folder that it is put in, and
// a long one is cut and ends in its digest.
func PathFor(target, source string) string {
	name := strings.NewReplacer("%", "%25", "/", "%2F", "\x00", "%00").Replace(source)
	if strings.Trim(name, ".") == "" {
		name = strings.ReplaceAll(name, ".", "%2E")
	}
	if len(name) > maxNameBytes {
		digest := sha256.Sum256([]byte(source))
		name = fmt.Sprintf("%s-%x", strings.ToValidUTF8(name[:maxNameBytes], ""), digest[:8])
	}
	return strings.ReplaceAll(target, sourceField, name)
}

func (f *files) Resume(bookmark []byte) (intact bool, err error) {
	if err := f.Close(); err != nil { // a sink resumes again if its stream is replaced
		return false, err
	}
	intact = bookmark != nil && msgpack.Unmarshal(bookmark, &f.marks) == nil
	for path, mark := range f.marks {
		if !mark.holdsIn(path) {
			slog.Warn("an output is not as it was left; writing again what it lacks", "file", path)
			intact = false
			if f.replace {
				delete(f.marks, path)
			}
		}
	}
	if !intact {
		for path := range f.marks {
			f.marks[path] = mark{}
		}
	}
	if _, err := os.Stat(f.pattern); err != nil || f.replace {
		return intact, nil //nolint:nilerr // there is nothing to mend yet
	}
	_, err = f.file(f.pattern) // a torn record is mended even if no more events come
	return intact, err
}

func (f *files) fileFor(source string) (*file, error) { return f.file(PathFor(f.pattern, source)) }

func (f *files) file(path string) (*file, error) {
	if open := f.open[path]; open != nil {
		return open, nil
	}
	if len(f.open) == maxOpenFiles {
		if err := f.Close(); err != nil {
			return nil, err
		}
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	handle, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return nil, err
	}
	unmarked, err := f.mend(handle)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot add to %s: %w", path, err), handle.Close())
	}
	f.open[path] = &file{bufio.NewWriterSize(handle, bufferSize), handle, unmarked}
	return f.open[path], nil
}

// mend leaves a file ending in a whole record, and returns its part past the bookmark.
func (f *files) mend(handle *os.File) (*io.SectionReader, error) {
	if err := syscall.Flock(int(handle.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, errors.New("another sink is writing to it")
	}
	mark, known := f.marks[handle.Name()]
	var whole int64
	if known || !f.replace {
		var err error
		if whole, err = f.inspect(io.NewSectionReader(handle, mark.Size, math.MaxInt64-mark.Size), known); err != nil {
			return nil, err
		}
	}
	f.marks[handle.Name()] = mark
	if err := handle.Truncate(mark.Size + whole); err != nil {
		return nil, err
	}
	last := []byte{'\n'}
	if _, err := handle.ReadAt(last, mark.Size+whole-1); err == nil && f.lines && last[0] != '\n' {
		if _, err := handle.WriteString("\n"); err != nil {
			return nil, err
		}
		whole++
	}
	return io.NewSectionReader(handle, mark.Size, whole), nil
}

func (f *files) Flush() error {
	for _, file := range f.open {
		if err := file.Flush(); err != nil {
			return err
		}
	}
	return nil
}

func (f *files) Commit() ([]byte, error) {
	for path, file := range f.open {
		if err := errors.Join(file.Flush(), file.os.Sync()); err != nil {
			return nil, err
		}
		info, err := file.os.Stat()
		if err != nil {
			return nil, err
		}
		// Bytes that the replay has yet to reach stay past the bookmark.
		if f.marks[path], err = markAt(file.os, info.Size()-file.unreplayed()); err != nil {
			return nil, err
		}
	}
	return msgpack.Marshal(f.marks)
}

func (f *files) Close() error {
	_, err := f.Commit()
	for _, file := range f.open {
		err = errors.Join(err, file.os.Close())
	}
	clear(f.open)
	return err
}

func (f *file) unreplayed() int64 {
	replayed, _ := f.unmarked.Seek(0, io.SeekCurrent)
	return f.unmarked.Size() - replayed
}

// replayed notes that what an earlier process wrote is all behind the sink now.
func (f *file) replayed() { _, _ = f.unmarked.Seek(0, io.SeekEnd) }
