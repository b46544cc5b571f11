package sink

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"roadstream/internal/support/output"

	"github.com/vmihailenco/msgpack/v5"
)

const (
	sourceField  = "{source}"
	maxOpenFiles = 128
	maxNameBytes = 180 // leaves room, within a file name's 255, for a digest and the rest of the target
)

// pool is a target's one file, or its file for each source. It opens them as they are needed.
type pool[F pooledFile, C fileCursor] struct {
	pattern string
	open    func(path string) (F, error)
	opened  map[string]F
	cursors map[string]C // of every file written to; together they are the target's cursor
	claims  output.Claims
	damaged bool   // a file has been set aside since the last restore
	aside   string // where the last of them went
}

// pooledFile has brought its entry in the pool's cursors up to date once Sync or Close returns.
type pooledFile interface {
	Flush() error
	Sync() error
	Close() error
}

// fileCursor says how far one file has been written.
type fileCursor interface{ holdsIn(path string) bool }

func (p *pool[F, C]) init(pattern string, open func(path string) (F, error)) (err error) {
	if err := checkWritable(pattern); err != nil {
		return fmt.Errorf("cannot write to %s: %w", pattern, err)
	}
	p.open, p.opened, p.cursors = open, map[string]F{}, map[string]C{}
	p.pattern, err = filepath.Abs(pattern)
	return err
}

// restore takes up a cursor, and checks each file against it. It may forget those that fail.
func (p *pool[F, C]) restore(cursor []byte, forget bool) (intact bool, err error) {
	if err := p.closeFiles(); err != nil { // a sink resumes again if its stream is replaced
		return false, err
	}
	if err := p.claim(nil); err != nil {
		return false, err
	}
	intact = cursor != nil && msgpack.Unmarshal(cursor, &p.cursors) == nil
	for path, end := range p.cursors {
		if !end.holdsIn(path) {
			slog.Warn("an output is not as it was left; writing again what it lacks", "file", path)
			intact = false
			if forget {
				delete(p.cursors, path)
			}
		}
	}
	// What lies past the cursor may be damaged, and then the new file needs all that the stream has.
	p.damaged = false
	for _, path := range slices.Collect(maps.Keys(p.cursors)) {
		if intact {
			_, err = p.file(path)
			intact = err == nil && !p.damaged
		}
	}
	if !intact {
		err = errors.Join(err, p.closeFiles())
	}
	return intact, err
}

// claim takes the files of these sources, or the only file, so that another writer is refused.
func (p *pool[F, C]) claim(sources []string) error {
	if !strings.Contains(p.pattern, sourceField) {
		return p.claimFile(p.pattern)
	}
	for _, source := range sources {
		if err := p.claimFile(PathFor(p.pattern, source)); err != nil {
			return err
		}
	}
	return nil
}

// claimFile also looks for a writer that has the file open under another name, and so refuses before anything has changed.
func (p *pool[F, C]) claimFile(path string) error {
	var info syscall.Stat_t
	if err := p.claims.Add(path); err != nil || syscall.Stat(path, &info) != nil || info.Nlink < 2 {
		return err
	}
	handle, err := os.Open(path)
	if err != nil {
		return err
	}
	defer handle.Close()
	if errors.Is(syscall.Flock(int(handle.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		return fmt.Errorf("cannot write %s: %w", path, output.ErrClaimed)
	}
	return nil
}

func (p *pool[F, C]) setAside(path string, damage error) (err error) {
	p.damaged = true
	p.aside, err = setAside(path, damage)
	return err
}

func (p *pool[F, C]) fileFor(source string) (F, error) { return p.file(PathFor(p.pattern, source)) }

func (p *pool[F, C]) file(path string) (file F, err error) {
	if file, isOpen := p.opened[path]; isOpen {
		return file, nil
	}
	if len(p.opened) == maxOpenFiles {
		if err := p.closeFiles(); err != nil {
			return file, err
		}
	}
	if err := p.claims.Add(path); err != nil {
		return file, err
	}
	file, err = p.open(path)
	if err == nil {
		p.opened[path] = file
	}
	return file, err
}

func (p *pool[F, C]) each(do func(F) error) (failures error) {
	for path, file := range p.opened {
		err := do(file)
		if err != nil && !errors.As(err, new(*fs.PathError)) {
			err = fmt.Errorf("writing %s: %w", path, err)
		}
		failures = errors.Join(failures, err)
	}
	return failures
}

func (p *pool[F, C]) Flush() error { return p.each(F.Flush) }

func (p *pool[F, C]) Commit() ([]byte, error) {
	if err := p.each(F.Sync); err != nil {
		return nil, err
	}
	return msgpack.Marshal(p.cursors)
}

func (p *pool[F, C]) Close() error {
	defer p.claims.Release()
	return p.closeFiles()
}

func (p *pool[F, C]) closeFiles() error {
	defer clear(p.opened)
	return p.each(F.Close)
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

var nameEscapes = strings.NewReplacer("%", "%25", "/", "%2F", "\x00", "%00")

// PathFor returns a target's path for a source. A name never leaves the folder that it is put in, and
// a long one is cut and ends in its digest.
func PathFor(target, source string) string {
	name := nameEscapes.Replace(source)
	if strings.Trim(name, ".") == "" {
		name = strings.ReplaceAll(name, ".", "%2E")
	}
	if len(name) > maxNameBytes {
		digest := sha256.Sum256([]byte(source))
		name = fmt.Sprintf("%s-%x", strings.ToValidUTF8(name[:maxNameBytes], ""), digest[:8])
	}
	return strings.ReplaceAll(target, sourceField, name)
}
