package card

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"roadstream/event"
	"roadstream/internal/media/decode"
)

// A Drive is consecutive segments of one camera.
type Drive struct {
	Segments []Segment
	Start    time.Time // of its first frame; zero if that is not known
	Clock    string    // where Start comes from
	// Ambiguous says that Start is in the hour that is repeated when summer time ends, and may be an hour early.
	Ambiguous bool
}

func driveOf(segments []*Segment) (d Drive) {
	for _, s := range segments {
		d.Segments = append(d.Segments, *s)
	}
	d.setStart()
	return d
}

// Alone describes a file that is a source by itself, as a drive for each of its cameras.
func Alone(ctx context.Context, path string, header decode.Header, options Options) ([]Drive, error) {
	s := newSegment(path, nameAlone(path), options)
	var err error
	s.ID, err = identify(path, s.name)
	var drives []Drive
	for _, track := range s.tracks(header, options) {
		if track.Seconds == 0 {
			_ = count(ctx, []*Segment{track}) // playing it will meet any error too
		}
		track.FPS = cmp.Or(track.FPS, 1)
		drives = append(drives, driveOf([]*Segment{track}))
	}
	return drives, err
}

// SourceFPSOf returns the rate to decode a file with, which its name may give.
func (o Options) SourceFPSOf(path string) float64 {
	return newSegment(path, nameAlone(path), o).SourceFPS
}

// nameAlone believes only a name that a camera gave.
func nameAlone(path string) name {
	n := parseName(rootAt(filepath.Dir(path)), filepath.Base(path))
	if n.wall.IsZero() && n.maker == nil {
		return name{stem: n.stem}
	}
	return n
}

// Name is the same wherever the drive is copied to, and whatever the time zone. Its last part tells
// apart two vehicles that set off in the same second.
func (d Drive) Name() string {
	first := d.Segments[0]
	title := strings.ToValidUTF8(first.stem[:min(len(first.stem), 64)], "")
	switch {
	case first.route:
		title += fmt.Sprint("--", first.chapter)
	case !first.wall.IsZero():
		title = first.wall.Format("2006-01-02_15-04-05")
	}
	if first.camera != "" && (first.route || !first.wall.IsZero() || !strings.HasSuffix(strings.ToLower(title), first.camera)) {
		title += "-" + first.camera
	}
	return fmt.Sprintf("%s-%.3x", title, sha256.Sum256([]byte(first.ID)))
}

// Camera is a word such as front or rear, or "" if the files do not say.
func (d Drive) Camera() string { return d.Segments[0].camera }

// Forward reports whether the camera looks ahead, as far as is known.
func (d Drive) Forward() bool { return slices.Contains([]string{"", front, wide}, d.Camera()) }

// Lapse reports whether the footage seems to be a time-lapse, whose offsets are not real seconds.
func (d Drive) Lapse() bool { return d.Segments[0].lapse }

// Files places the segments in the drive. Frame numbers run on through a hole, as if the camera had.
func (d Drive) Files() []event.File {
	files := make([]event.File, len(d.Segments))
	frame, offset := 1, 0.0
	for i, s := range d.Segments {
		if hole := int(math.Round(s.Lead * s.FPS)); i > 0 && hole > 0 {
			frame, offset = frame+hole, offset+float64(hole)/s.FPS
		}
		path, _ := filepath.Abs(s.Path)
		skip := float64(s.Repeated()) / s.FPS
		files[i] = event.File{
			Path: path, FirstFrame: frame, Offset: micros(offset), Skip: micros(skip), Duration: micros(s.Seconds - skip), Track: s.Index, ID: s.ID, Copies: s.Copies,
		}
		frame, offset = frame+s.Frames-s.Repeated(), offset+s.Seconds-skip
	}
	return files
}

// Repeated is how many of a segment's first frames the one before has too.
func (s Segment) Repeated() int { return max(min(int(math.Round(-s.Lead*s.FPS)), s.Frames-1), 0) }

// Length returns the number of the drive's last frame, and its seconds.
func (d Drive) Length() (frames int, seconds float64) {
	last := len(d.Segments) - 1
	file, s := d.Files()[last], d.Segments[last]
	return file.FirstFrame - 1 + s.Frames - s.Repeated(), file.Offset + file.Duration
}

// Pieces returns the stretches of the drive that are wanted, each of at most limit segments.
func (d Drive) Pieces(limit int, wanted func(Segment, event.File) bool) (pieces []Drive) {
	open := false
	for i, file := range d.Files() {
		if !wanted(d.Segments[i], file) {
			open = false
			continue
		}
		if !open || len(pieces[len(pieces)-1].Segments) == limit {
			piece := d
			piece.Segments = nil
			if !d.Start.IsZero() {
				piece.Start = d.Start.Add(duration(file.Offset))
			}
			pieces, open = append(pieces, piece), true
		}
		piece := &pieces[len(pieces)-1]
		piece.Segments = append(piece.Segments, d.Segments[i])
	}
	return pieces
}

// IsCounted reports whether the drive's lengths are exact.
func (d Drive) IsCounted() bool {
	return !slices.ContainsFunc(d.Segments, func(s Segment) bool { return !s.Counted })
}

// Counted returns the drive with its lengths made exact, by reading the files that have no index.
func (d Drive) Counted(ctx context.Context) (Drive, error) {
	d.Segments = slices.Clone(d.Segments)
	var estimated []*Segment
	for i := range d.Segments {
		if !d.Segments[i].Counted {
			estimated = append(estimated, &d.Segments[i])
		}
	}
	return d, cmp.Or(errors.Join(count(ctx, estimated)...), context.Cause(ctx))
}

func micros(seconds float64) float64 { return math.Round(seconds*1e6) / 1e6 }
