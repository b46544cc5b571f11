package gps

import (
	"crypto/sha256"
	"fmt"
	"math"
	"sort"
	"time"

	"roadstream/event"
)

// Track is a log of fixes, lined up with one video. A nil Track has none.
type Track struct {
	log    *log
	source string
	origin float64 // the video's first frame, on the log's clock
	start  time.Time
	exact  bool // start does not rest on a guess at how the two line up
}

// of lines up a log with the video that it was recorded for. The two begin together, unless their
// lengths differ and the video's own clock puts one within the other.
func (l *log) of(video Video, source string) *Track {
	const slack = 2 // seconds
	spare := l.span() - video.Duration
	track := &Track{log: l, source: source, start: l.epoch, exact: l.synced || math.Abs(spare) <= slack}
	if track.exact || l.epoch.IsZero() || video.Start.IsZero() {
		return track
	}
	origin := video.Start.Sub(l.epoch).Seconds()
	if spare > 0 { // a logger that was started before the camera
		if origin >= 1 && origin < l.span() {
			track.origin, track.start = origin, time.Time{}
		}
		return track
	}
	// The first fix came late. The camera's clock may be in any zone, and those differ by quarters of an hour.
	if origin = math.Remainder(origin, 15*60); origin <= -1 && origin >= spare-slack {
		track.origin, track.start = origin, l.epoch.Add(duration(origin))
	}
	return track
}

// later returns the track of a video that begins so much after t's.
func (t *Track) later(by time.Duration) *Track {
	moved := *t
	moved.origin += by.Seconds()
	if !t.start.IsZero() {
		moved.start = t.start.Add(by)
	}
	return &moved
}

// Start returns the time of the video's first frame, or zero if GPS does not give it.
func (t *Track) Start() time.Time {
	if t == nil {
		return time.Time{}
	}
	return t.start.UTC()
}

// Source says where the track is from, as in "GPS in drive.gpx".
func (t *Track) Source() string {
	if t == nil {
		return ""
	}
	return t.source
}

// Digest is equal for tracks that give equal positions.
func (t *Track) Digest() string {
	if t == nil {
		return ""
	}
	hash := sha256.New()
	for _, f := range t.log.fixes {
		fmt.Fprintln(hash, f.at-t.origin, f.Position, f.void)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// At returns the position at so many seconds into the video, or nil if there was no fix then.
func (t *Track) At(offset float64) *event.Position {
	if t == nil {
		return nil
	}
	// A file's frames go on for up to a second after its last fix, and may begin before its first.
	const reach = 1
	fixes, at := t.log.fixes, t.origin+offset
	i := max(sort.Search(len(fixes), func(i int) bool { return fixes[i].at > at })-1, 0)
	switch f := fixes[i]; {
	case at >= f.at && t.log.joined(i):
		return rounded(between(f.Position, fixes[i+1].Position, (at-f.at)/(fixes[i+1].at-f.at)))
	case !f.void && math.Abs(at-f.at) < reach:
		return rounded(advance(f.Position, at-f.at))
	}
	return nil
}

const maxCovered = 24 * 3600 // seconds

// covered counts the whole seconds of a video that have a position.
func (t *Track) covered(seconds float64) (count int) {
	fixes := t.log.fixes
	last := min(seconds, fixes[len(fixes)-1].at-t.origin+1, maxCovered)
	for offset := max(0, math.Floor(fixes[0].at-t.origin)); offset <= last; offset++ {
		if t.At(offset) != nil {
			count++
		}
	}
	return count
}
