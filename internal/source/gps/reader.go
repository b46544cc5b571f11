// Package gps says where and when a video was taken. The fixes come from a GPX or NMEA file beside
// the video, from its card's own log, or from inside it: Tesla's directly, and others' through ExifTool.
// Those of a live camera come from a [Receiver].
package gps

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

// Video is a file of footage, and what is known of it without GPS.
type Video struct {
	Path     string
	Start    time.Time // by its name, its header or its drive; zero if unknown
	Duration float64   // seconds; 0 if unknown
	SetAside bool      // the other videos, and their track, may be in the folder above
	SEI      bool      // the camera is of a make that may write its position into the video stream
	Lapse    bool      // its offsets are not real seconds
	Front    *Video    // what the forward camera recorded meanwhile, if this is another camera
}

// Reader finds the tracks of videos, and logs what stops it. It is safe for concurrent use.
type Reader struct {
	mu       sync.Mutex
	exiftool exiftool
	folders  map[string]*folder
	warned   map[string]bool
	causes   map[string]string // why a video may have no track, by its path
}

// NewReader returns a Reader that starts ExifTool when it is first needed, and ends it with ctx.
func NewReader(ctx context.Context) *Reader {
	return &Reader{
		exiftool: exiftool{ctx: ctx, patience: time.Minute},
		folders:  map[string]*folder{}, warned: map[string]bool{}, causes: map[string]string{},
	}
}

// Track returns the video's track, or nil if it has no fix.
func (r *Reader) Track(video Video) *Track {
	r.mu.Lock()
	defer r.mu.Unlock()
	track := r.find(video)
	if track != nil && video.Lapse && !track.log.synced && track.log.moves() {
		r.causes[video.Path] = "it is a time-lapse, and its fixes do not say which frames they are of"
		return nil
	}
	return track
}

// Logged reports whether a track file covers the time of any of the videos. It does not look inside them.
func (r *Reader) Logged(videos ...Video) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.ContainsFunc(videos, func(video Video) bool { return r.byTime(video) != nil })
}

// Fault says why a video turned out to have no track. It is "" if there was simply no GPS.
func (r *Reader) Fault(path string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.causes[path]
}

// Clock returns the track that best gives the time of a drive, and the index of its segment. It is
// nil if none does. Only the first segments are read, so that a card is listed quickly. One is not
// enough, since a receiver may take a minute or two to find its first fix.
func (r *Reader) Clock(segments ...Video) (index int, best *Track) {
	for i, segment := range segments[:min(len(segments), 3)] {
		switch track := r.Track(segment); {
		case track.Start().IsZero():
		case track.exact:
			return i, track
		case best == nil:
			index, best = i, track
		}
	}
	return index, best
}

func (r *Reader) find(video Video) *Track {
	if info, err := os.Stat(video.Path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	if track := r.beside(video); track != nil {
		return track
	}
	if track := r.inGPSData(video); track != nil {
		return track
	}
	if track := r.inside(video); track != nil {
		return track
	}
	if front := video.Front; front != nil {
		if track := r.find(*front); track != nil {
			if video.Start.IsZero() || front.Start.IsZero() {
				return track
			}
			return track.later(video.Start.Sub(front.Start))
		}
	}
	return r.byTime(video)
}

func (r *Reader) inside(video Video) *Track {
	var found *log
	var err error
	head := headOf(video.Path)
	if video.SEI || bytes.Contains(head, []byte(teslaMark)) {
		found, err = readTesla(r.exiftool.ctx, video.Path)
	}
	if found == nil && err == nil {
		found, err = r.exiftool.read(video.Path, bytes.HasPrefix(head[min(4, len(head)):], []byte("ftyp")))
	}
	switch {
	case r.exiftool.ctx.Err() != nil:
	case err == errNoExifTool || err == errGaveUp: //nolint:errorlint // they are never wrapped
		r.warn(err.Error())
		r.causes[video.Path] = "any GPS inside it needs a working ExifTool"
	case err != nil:
		r.warn("the GPS inside a video cannot be read", "path", video.Path, "error", err)
		r.causes[video.Path] = "the GPS inside it cannot be read"
	case found != nil:
		return found.of(video, "GPS in "+filepath.Base(video.Path))
	}
	return nil
}

// headOf returns as much of a file's start as it can. Whatever reads the rest will say what is wrong.
func headOf(path string) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 256<<10))
	return head
}

// warn logs each warning once, since a file is read when it is listed and again when it is played.
func (r *Reader) warn(message string, args ...any) {
	key := fmt.Sprint(message, args)
	if !r.warned[key] {
		r.warned[key] = true
		slog.Warn(message, args...)
	}
}
