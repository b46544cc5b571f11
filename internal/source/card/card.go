// Package card finds the drives on a dashcam's memory card, or in any folder of videos. It reads
// names and headers, and decodes only what it may leave out as a copy.
//
// search.go lists the files, and name.go and folders.go read their paths, with the table in makes.go. copies.go
// leaves out the copies, once pictures.go has confirmed them. join.go puts the other segments end to end, and
// clock.go says when each drive began.
package card

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"roadstream/internal/media/decode"
	"roadstream/internal/media/footage"
	"roadstream/internal/support/wait"
)

// Options say what the files cannot.
type Options struct {
	Zone      *time.Location // of the times in names; nil is the machine's
	SourceFPS float64        // of raw streams; 0 if it is not known
	// Clock, if set, is asked when a file began that has no time in its name or its header. It may answer zero.
	Clock func(Segment) time.Time
	// Held, if set, reports whether the outputs have a segment already.
	Held func(Segment) bool
}

// A Card is a folder's videos, sorted out.
type Card struct {
	Drives  []Drive
	Twins   []string // the paths of low-resolution copies
	Repeats []string // the paths of files whose footage is in others
	// Previews has the paths of what a camera made from its other files, to show on its own screen.
	Previews []string
	Broken   []Broken

	held         func(Segment) bool
	check        func(claim) (at float64, holds bool)
	compareBytes func(first, second string) (firstAdds, secondAdds bool)
}

// Broken is a video that cannot be read.
type Broken struct {
	Err error // begins with its path
	// Within is the ID of the segment that follows it, if the camera recorded on. Otherwise it was the last
	// file before the power went, which is ordinary.
	Within string
	// Grave says that no power cut explains it: the fault is not in the file's content, or all that the camera recorded after it is broken too.
	Grave bool

	name name
}

// A Segment is one video track of one file.
type Segment struct {
	Path  string
	ID    string
	Index int // of the track
	decode.Track
	SourceFPS float64  // to decode it with
	Copies    []string // the IDs of files that were left out because this one has their footage, or the end of it
	// Lead is the time from the end of the segment before to this one's start: over 0 after a hole, and under 0 if they overlap.
	Lead float64
	// Front is the front camera's segment of the same moment, if this is another's.
	Front      *Segment
	FrontLater float64 // by how many seconds it begins after this one

	name
	locked [][2]float64 // the spans, in its own seconds, that a locked file holds too
	exact  bool         // Lead is by the pictures
	sound  bool
	clock  clock
}

// List sorts out the videos that were found.
func List(ctx context.Context, found *Contents, options Options) (*Card, error) {
	card := &Card{held: options.Held, compareBytes: compareBytes}
	card.check = func(claimed claim) (float64, bool) { return claimed.check(ctx) }
	if card.held == nil {
		card.held = func(Segment) bool { return false }
	}
	if segments := card.read(ctx, found, options); ctx.Err() == nil {
		card.sortOutInRounds(segments, decode.AtOnce())
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return card, nil
}

func (c *Card) sortOut(segments []*Segment) {
	slices.SortStableFunc(segments, bestFirst)
	segments = c.withoutExcerpts(c.withoutTwins(c.withoutRepeats(c.withoutPreviews(segments))))
	c.join(segments)
	c.placeBroken(segments)
}

func (c *Card) read(ctx context.Context, found *Contents, options Options) (segments []*Segment) {
	given := rootAt(found.Folder)
	for _, path := range found.Videos {
		segments = append(segments, newSegment(filepath.Join(found.Folder, path), parseName(given, path), options))
	}
	headers, errs := survey(ctx, segments, false)
	var tracks, unmeasured []*Segment
	for i, segment := range segments {
		id, err := identify(segment.Path, segment.name)
		if errs[i] != nil || err != nil {
			c.Broken = append(c.Broken, Broken{Err: cmp.Or(err, errs[i]), Grave: err != nil || errors.Is(errs[i], decode.ErrSystem), name: segment.name})
			continue
		}
		segment.ID = id
		tracks = append(tracks, segment.tracks(headers[i], options)...)
	}
	for _, track := range tracks {
		switch {
		case track.Seconds > 0:
		case track.route && isLarge(track.Path): // to read all of these would take as long as copying the card
			track.Seconds, track.Frames = routeSeconds, int(routeSeconds*track.FPS)
		default:
			unmeasured = append(unmeasured, track)
		}
	}
	failures := map[*Segment]error{}
	for i, err := range count(ctx, unmeasured) {
		failures[unmeasured[i]] = err
	}
	return slices.DeleteFunc(tracks, func(track *Segment) bool {
		if track.Frames > 0 && track.FPS > 0 && track.Width > 0 {
			track.askClock(options)
			return false
		}
		err := cmp.Or(failures[track], fmt.Errorf("%s: it has no frames", track.Path))
		c.Broken = append(c.Broken, Broken{Err: err, Grave: errors.Is(err, decode.ErrSystem), name: track.name})
		return true
	})
}

func isLarge(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Size() > 8<<20
}

func newSegment(path string, n name, options Options) *Segment {
	s := &Segment{Path: path, name: n, SourceFPS: options.SourceFPS}
	if n.route {
		s.SourceFPS = cmp.Or(s.SourceFPS, routeFPS)
	}
	return s
}

// survey reads the segments' headers, with a few children for each rate.
func survey(ctx context.Context, segments []*Segment, count bool) ([]decode.Header, []error) {
	headers, errs := make([]decode.Header, len(segments)), make([]error, len(segments))
	byRate := map[float64][]int{}
	for i, segment := range segments {
		byRate[segment.SourceFPS] = append(byRate[segment.SourceFPS], i)
	}
	var batches [][]int
	atOnce := decode.AtOnce()
	for _, indices := range byRate {
		batches = slices.AppendSeq(batches, slices.Chunk(indices, (len(indices)+atOnce-1)/atOnce))
	}
	wait.Each(len(batches), atOnce, func(b int) {
		indices := batches[b]
		batch := decode.Survey{SourceFPS: segments[indices[0]].SourceFPS, Count: count}
		for _, i := range indices {
			batch.Paths = append(batch.Paths, segments[i].Path)
		}
		read, failed := batch.Headers(ctx)
		for k, i := range indices {
			headers[i], errs[i] = read[k], failed[k]
		}
	})
	return headers, errs
}

// count gives segments their exact lengths. It returns an error, or nil, for each.
func count(ctx context.Context, segments []*Segment) []error {
	headers, errs := survey(ctx, segments, true)
	for i, segment := range segments {
		if segment.Index < len(headers[i].Tracks) {
			segment.Track = headers[i].Tracks[segment.Index]
		}
	}
	return errs
}

// tracks returns a segment for each camera in a file.
func (s *Segment) tracks(header decode.Header, options Options) (segments []*Segment) {
	for i, track := range header.Tracks {
		if i > 0 && track.Frames == 1 { // a thumbnail
			continue
		}
		own := *s
		own.Index, own.Track, own.sound, own.clock = i, track, header.Sound, clockOf(s.name, header.Created, options.Zone)
		if i > 0 {
			own.camera = fmt.Sprint("track", i+1)
		}
		segments = append(segments, &own)
	}
	return segments
}

// identify adds to a file's ID the place that its name gives it. Two segments with equal bytes are
// still two, and a locked copy is still one.
func identify(path string, n name) (string, error) {
	id, err := footage.ID(path)
	if n.wall.IsZero() && n.recording == "" {
		return id, err
	}
	camera := n.camera
	if !n.route { // by the name alone, which no move and no new make can change
		plain := name{stem: n.stem}
		plain.readStem("")
		camera = plain.camera
	}
	return fmt.Sprintf("%s-%.4x", id, sha256.Sum256(fmt.Append(nil, n.wall.Unix(), n.recording, n.chapter, camera))), err
}
