// Package evidence keeps a camera's own video from before and after each incident, as clips in a folder of bounded
// size. The package footage finds them again.
package evidence

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"roadstream/event"
	"roadstream/internal/media/footage"
	"roadstream/internal/support/output"
)

// reserve is how many bytes of the disk are left for the events.
const reserve = 128 << 20

var errNoRoom = errors.New("there is no room for it within --clips-keep or on the disk, without dropping a more severe clip")

// Options say where clips go, and how far back they may have to reach.
type Options struct {
	Path string // of the folder; absolute
	Keep int64  // the most bytes of clips in it
	// Lag is how far behind its camera the pipeline may fall.
	Lag time.Duration
	// Delays says how long a state must hold before each rule raises it, as far as that is known.
	Delays map[string]time.Duration
}

// A Folder holds the clips of any number of cameras.
type Folder struct {
	Options
	spending sync.Mutex // from making room until it is used
	credit   int64      // the bytes of dropped clips that new ones have yet to take
}

// Prepare makes the folder and brings it within its bound. It only warns, since a disk may come later.
func (f *Folder) Prepare() {
	err := f.create()
	if err == nil {
		err = f.spend(0, event.Critical, func() error { return nil })
	}
	if err != nil {
		slog.Warn("the folder of clips is not ready; it is tried again at each incident", "folder", f.Path, "error", err)
	}
}

// create makes the folder, and any above it, so that they outlast a power cut.
func (f *Folder) create() error {
	var parents []string
	for path := f.Path; path != filepath.Dir(path); path = filepath.Dir(path) {
		if _, err := os.Stat(path); err == nil {
			break
		}
		parents = append(parents, filepath.Dir(path))
	}
	err := os.MkdirAll(f.Path, 0o777)
	for _, parent := range parents {
		err = cmp.Or(err, output.Sync(parent))
	}
	return err
}

// A stored clip is one that is in the folder.
type stored struct {
	footage.ClipName
	path string
	size int64
}

// spend makes room for some bytes of a clip, and then calls write. It drops nothing unless that makes enough.
func (f *Folder) spend(size int64, severity event.Severity, write func() error) error {
	f.spending.Lock()
	defer f.spending.Unlock()
	clips, total, err := f.list()
	if err != nil {
		return err
	}
	excess, level, why := total+size-f.Keep, slog.LevelInfo, "dropped a clip to make room"
	// On a disk that something else has filled, new clips only take the place of old ones.
	if free, known := freeBytes(f.Path); known && size-max(free-reserve, min(f.credit, free)) > excess {
		excess, level, why = size-max(free-reserve, min(f.credit, free)), slog.LevelWarn, "the disk is nearly full, so a clip is dropped"
	}
	var victims []stored
	for _, clip := range clips {
		if excess > 0 && severity.AtLeast(clip.Severity) && clip.mayGo() {
			victims, excess = append(victims, clip), excess-clip.size
		}
	}
	if excess > 0 {
		return errNoRoom
	}
	for _, clip := range victims {
		if err := os.Remove(clip.path); err != nil && !errors.Is(err, os.ErrNotExist) {
			return fmt.Errorf("making room: %w", err)
		}
		f.credit += clip.size
		slog.Log(context.Background(), level, why, "clip", filepath.Base(clip.path))
	}
	f.credit = max(f.credit-size, 0)
	return write()
}

// freeBytes is a variable, for tests.
var freeBytes = output.FreeBytes

// list gives the clips in the order in which they go: the least severe, and of those the oldest.
func (f *Folder) list() (clips []stored, total int64, err error) {
	entries, err := os.ReadDir(f.Path)
	for _, entry := range entries {
		if name, is := footage.ParseClipName(entry.Name()); is && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				clips, total = append(clips, stored{name, filepath.Join(f.Path, entry.Name()), info.Size()}), total+info.Size()
			}
		}
	}
	severities := event.Severities()
	slices.SortFunc(clips, func(a, b stored) int {
		return cmp.Or(slices.Index(severities, a.Severity)-slices.Index(severities, b.Severity),
			a.Time.Compare(b.Time), cmp.Compare(a.Offset, b.Offset))
	})
	return clips, total, err
}

// mayGo reports whether the file is one that roadstream wrote, and that no process is still writing.
func (s stored) mayGo() bool {
	file, err := os.Open(s.path)
	if err != nil {
		return false
	}
	defer file.Close()
	if errors.Is(unix.Flock(int(file.Fd()), unix.LOCK_SH|unix.LOCK_NB), unix.EWOULDBLOCK) {
		return false
	}
	head, err := io.ReadAll(io.LimitReader(file, 1024))
	neverSynced := len(bytes.Trim(head, "\x00")) == 0
	return err == nil && (neverSynced || bytes.Contains(head, []byte(titleOf(s.Run))))
}

// titleOf marks a file as ours.
func titleOf(run string) string { return "roadstream clip of run " + run }
