package review

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// File is a file under review. It is indexed again when a run has added to it.
type File struct {
	path string

	refreshing sync.Mutex
	version    string
	identity   os.FileInfo
	notBefore  time.Time

	mutex   sync.RWMutex
	library *Library
}

// Follow opens a file.
func Follow(ctx context.Context, path string) (*File, error) {
	f := &File{path: path, version: versionOf(path)}
	f.identity, _ = os.Stat(path) // Open meets any error too
	var err error
	f.library, err = Open(ctx, path)
	return f, err
}

// Name is the file's, without its folder.
func (f *File) Name() string { return filepath.Base(f.path) }

// Use calls a function with the library, which stays open until that returns.
func (f *File) Use(use func(*Library)) {
	f.mutex.RLock()
	defer f.mutex.RUnlock()
	use(f.library)
}

// Refresh reads the file again if it has changed, but spends no more than a tenth of the time on that.
// If it cannot, the library stays as it was, with a note.
func (f *File) Refresh(ctx context.Context) {
	f.refreshing.Lock()
	defer f.refreshing.Unlock()
	began, version := time.Now(), versionOf(f.path)
	if version == f.version || began.Before(f.notBefore) {
		return
	}
	identity, _ := os.Stat(f.path) // Open meets any error too
	library, err := Open(ctx, f.path)
	f.notBefore = time.Now().Add(9 * time.Since(began))
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if err != nil {
		f.library.note("The file has changed, and cannot be read again: %v.", err)
		return
	}
	// After a verdict, a database has the same events, and what was read of them still holds.
	if library.edition != "" && library.edition == f.library.edition && os.SameFile(identity, f.identity) {
		_ = library.Close() // it was only read
	} else {
		_ = f.library.Close()
		library.verdicts = f.library.verdicts
		f.library = library
	}
	f.version, f.identity = version, identity
}

// Close lets go of the file.
func (f *File) Close() error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.library.Close()
}

// versionOf changes when a file does, or a database's log. A pipe has only one.
func versionOf(path string) (version string) {
	for _, path := range []string{path, path + "-wal"} {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
			version += fmt.Sprintln(info.Size(), info.ModTime().UnixNano())
		}
	}
	return version
}
