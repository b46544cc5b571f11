package footage

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"roadstream/event"
)

// Why footage cannot be had.
var (
	ErrMissing = errors.New("the footage is missing")
	ErrChanged = errors.New("the footage has changed since the run")
)

// A Finder finds the files that events name. The zero value looks only where they were. It is safe for concurrent use.
type Finder struct {
	// Folder is searched, with its subfolders, for footage that has moved.
	Folder string

	mutex      sync.Mutex
	byName     map[string][]string
	clipsByRun map[string][]string
	freshUntil time.Time
	measured   sync.Map // by the id of a clip
}

// Find returns the path of a file that has the name and the ID of the one given.
func (f *Finder) Find(file event.File) (string, error) {
	if name, is := ParseClipName(file.Path); is && name.id() == file.ID {
		return f.findClip(file, name)
	}
	id, err := ID(file.Path)
	if err == nil && strings.HasPrefix(file.ID, id) { // what follows tells apart segments that have equal bytes
		return file.Path, nil
	}
	var changed string
	if err == nil {
		changed = file.Path
	}
	for _, afresh := range []bool{false, true} { // it may have been put there since the folder was listed
		for _, path := range f.listing(afresh)[nameOf(file.Path)] {
			id, err := ID(path)
			if err == nil && strings.HasPrefix(file.ID, id) {
				return path, nil
			}
			if !errors.Is(err, fs.ErrNotExist) {
				changed = path
			}
		}
	}
	switch {
	case changed != "":
		return "", fmt.Errorf("%w: %s is not the file that the events were made from", ErrChanged, changed)
	case !errors.Is(err, fs.ErrNotExist):
		return "", err
	case f.Folder != "":
		return "", fmt.Errorf("%w: there is no %s, and no file of that name under %s", ErrMissing, file.Path, f.Folder)
	}
	return "", fmt.Errorf("%w: there is no %s; if it has moved, give --footage DIR", ErrMissing, file.Path)
}

// HasAny reports whether there is a file under Folder with the name of one of a run's.
func (f *Finder) HasAny(setup *event.Setup) bool {
	byName := f.listing(false)
	root, _ := filepath.Abs(f.Folder)
	return setup != nil && slices.ContainsFunc(setup.Files, func(file event.File) bool {
		return slices.ContainsFunc(byName[nameOf(file.Path)], func(path string) bool { return path != root })
	})
}

// listing gives the paths under Folder, by name. Even afresh, it rests between listings for ten times as long as one
// takes, so that a thousand missing files do not list a large folder a thousand times.
func (f *Finder) listing(afresh bool) map[string][]string {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if began := time.Now(); f.byName == nil || afresh && began.After(f.freshUntil) {
		f.listFolder()
		f.freshUntil = time.Now().Add(10 * time.Since(began))
	}
	return f.byName
}

func (f *Finder) listFolder() {
	f.byName, f.clipsByRun = map[string][]string{}, map[string][]string{}
	if f.Folder == "" {
		return
	}
	root, _ := filepath.Abs(f.Folder)
	// Unlike filepath.WalkDir, this follows a root that is a link. What cannot be listed is reported as missing.
	_ = fs.WalkDir(os.DirFS(root), ".", func(path string, _ fs.DirEntry, _ error) error {
		path = filepath.Join(root, path)
		f.byName[nameOf(path)] = append(f.byName[nameOf(path)], path)
		if name, is := ParseClipName(path); is {
			f.clipsByRun[name.Run] = append(f.clipsByRun[name.Run], path)
		}
		return nil
	})
}

// nameOf ignores case, which a copy from a memory card may not keep.
func nameOf(path string) string { return strings.ToLower(filepath.Base(path)) }
