package footage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"

	"roadstream/event"
	"roadstream/internal/media/decode"
)

// ErrNoClip is the error for a moment of a camera that is in none of its clips.
var ErrNoClip = errors.New("there is no clip of this moment")

// MinHole is the shortest time between two files that is worth showing as a hole, in seconds.
const MinHole = 0.25

// A clip is a file that a live run wrote around an incident.
type clip struct {
	ClipName
	path string
	size int64
}

// WithClips returns a camera's setup as if its clips between two offsets were the files of a drive. It fails unless
// one holds the offset at, which gives the size and the rate. Any other setup is returned as it is.
func (f *Finder) WithClips(ctx context.Context, setup *event.Setup, from, at, to float64) (*event.Setup, error) {
	if setup == nil || setup.Clips == nil {
		return setup, nil
	}
	all, found := f.clipsOf(setup.Clips), *setup
	found.Clips, found.Files = nil, nil
	missing := f.noClip(setup.Clips, len(all) > 0)
	for i, c := range all {
		next := math.Inf(1)
		if i+1 < len(all) {
			next = all[i+1].Offset
		}
		if next <= from || c.Offset > to+rounding {
			continue
		}
		info, err := f.measure(ctx, c)
		if errors.Is(err, decode.ErrSystem) || ctx.Err() != nil {
			return nil, cmp.Or(context.Cause(ctx), err)
		} else if err != nil { // the power was cut before its first frame was whole
			continue
		}
		end := c.Offset + float64(info.Frames)/info.FPS
		if next-end < MinHole {
			end = next
		}
		if end > from {
			found.Files = append(found.Files, event.File{Path: c.path, FirstFrame: 1, Offset: c.Offset, Duration: end - c.Offset, ID: c.id()})
		}
		if c.Offset <= at+rounding && at < end {
			found.Width, found.Height, found.PixelAspect, found.FPS, missing = info.Width, info.Height, info.PixelAspect, info.FPS, nil
		}
	}
	if missing != nil {
		return nil, missing
	}
	return &found, nil
}

// NextClip returns the offset of the first clip that begins after another offset, which is infinite if none does.
func (f *Finder) NextClip(clips *event.Clips, offset float64) float64 {
	for _, c := range f.clipsOf(clips) {
		if c.Offset > offset {
			return c.Offset
		}
	}
	return math.Inf(1)
}

func (f *Finder) noClip(clips *event.Clips, hasOthers bool) error {
	const why = "only the video around incidents is kept, and a clip is dropped when there is no room for it"
	switch _, err := os.Stat(clips.Folder); {
	case hasOthers || err == nil:
		return fmt.Errorf("%w: %s", ErrNoClip, why)
	case f.Folder != "":
		return fmt.Errorf("%w under %s: %s", ErrNoClip, f.Folder, why)
	}
	return fmt.Errorf("%w: there is no %s; if it has moved, give --footage DIR", ErrMissing, clips.Folder)
}

// clipsOf lists a run's clips in order, from where they were written and from under Folder.
func (f *Finder) clipsOf(clips *event.Clips) (all []clip) {
	entries, _ := os.ReadDir(clips.Folder) // the caller says what is missing
	paths := f.movedClips(clips.Run)
	for _, entry := range entries {
		paths = append(paths, filepath.Join(clips.Folder, entry.Name()))
	}
	for _, path := range paths {
		if name, is := ParseClipName(path); is && name.Run == clips.Run {
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
				all = append(all, clip{name, path, info.Size()})
			}
		}
	}
	// Of two copies, one may have been made while the clip grew.
	slices.SortFunc(all, func(a, b clip) int { return cmp.Or(cmp.Compare(a.Offset, b.Offset), cmp.Compare(b.size, a.size)) })
	return slices.CompactFunc(all, func(a, b clip) bool { return a.Offset == b.Offset })
}

func (f *Finder) movedClips(run string) []string {
	f.listing(true)
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return slices.Clone(f.clipsByRun[run])
}

// findClip goes by the run and the offset, since a clip's name and bytes change while it is written.
func (f *Finder) findClip(file event.File, name ClipName) (string, error) {
	clips := &event.Clips{Folder: filepath.Dir(file.Path), Run: name.Run}
	for _, c := range f.clipsOf(clips) {
		if c.id() == file.ID {
			return c.path, nil
		}
	}
	return "", f.noClip(clips, true)
}

// measure reads a clip through, because one that was cut does not say how long it is.
func (f *Finder) measure(ctx context.Context, c clip) (decode.Info, error) {
	type measured struct {
		size int64
		info decode.Info
	}
	if known, is := f.measured.Load(c.id()); is && known.(measured).size == c.size {
		return known.(measured).info, nil
	}
	info, _, err := decode.Probe(ctx, decode.Options{Input: c.path, NoPlaylist: true, Count: true})
	if err == nil {
		f.measured.Store(c.id(), measured{c.size, info})
	}
	return info, err
}
