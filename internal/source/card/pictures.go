package card

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/draw"
	"image/png"
	"io"
	"math"
	"slices"
	"sort"

	"roadstream/internal/media/decode"
)

// Frames are compared as thumbnails, whose cells average away most of what a re-encode changes.
const (
	thumbnailWidth, thumbnailHeight = 64, 36
	leastCell                       = 4 // pixels each way
	// Two thumbnails show the same if they differ by no more than this, of 255: over all, and in any one cell.
	maxDifference, maxCellDifference = 6, 40
	// sameEncoding is a difference that only the very same frames keep under.
	sameEncoding = 0.1

	windowSeconds = 60 // decoded at a time
	glanceSeconds = 0.5
)

// A claim is that a file shows what an original does, as their names or headers suggest.
type claim struct {
	file, original *Segment
	at             float64 // where the file begins, in the original's seconds
	twin           bool    // the camera is known to write such files, and one for each of its others
}

// shared returns the span of the file that the original has too, if the file begins at an offset in it.
func (c claim) shared(at float64) (from, to float64) {
	return max(0, -at), min(c.file.Seconds, c.original.Seconds-at)
}

// An alignment is one place where the file may begin, and how well the pictures agree with it.
type alignment struct {
	at      float64
	sum     float64 // of the differences
	frames  int
	refuted bool
}

func (a alignment) difference() float64 { return a.sum / float64(a.frames) }

// check returns where the file begins by its pictures, if they bear the claim out. Any doubt is a no.
func (c claim) check(ctx context.Context) (at float64, holds bool) {
	from, to := c.shared(c.at)
	if c.twin && !c.file.event && to-from > 10*glanceSeconds {
		// A twin is as long as its original, and three moments that move alike are proof enough.
		var glances [][2]float64
		for _, start := range []float64{from, (from + to) / 2, to - resolution - glanceSeconds} {
			glances = append(glances, [2]float64{start, start + glanceSeconds})
		}
		if at, alike, certain := c.compare(ctx, glances); !alike || certain {
			return at, alike
		}
	}
	var windows [][2]float64
	for start := max(0, from-2*resolution); start < min(c.file.Seconds, to+2*resolution); start += windowSeconds {
		windows = append(windows, [2]float64{start, min(start+windowSeconds, to+2*resolution)})
	}
	at, alike, certain := c.compare(ctx, windows)
	return at, alike && (certain || c.twin)
}

// compare looks at windows of the file. A standing or dark scene is alike on any day, so the answer is
// certain only if the pictures agree much better at one offset than at others.
func (c claim) compare(ctx context.Context, windows [][2]float64) (at float64, alike, certain bool) {
	alignments := c.alignments()
	if len(alignments) == 0 {
		return 0, false, false
	}
	first, last := alignments[0].at, alignments[len(alignments)-1].at
	for _, window := range windows {
		frames, err := c.thumbnails(ctx, c.file, window[0], window[1])
		originals, originalErr := c.thumbnails(ctx, c.original, window[0]+first-resolution, window[1]+last+resolution)
		if err != nil || originalErr != nil {
			return 0, false, false
		}
		for _, frame := range frames {
			c.score(alignments, frame, originals)
		}
	}
	var best *alignment
	var worst float64
	for i, a := range alignments {
		if a.frames == 0 {
			continue
		}
		worst = max(worst, a.difference())
		if !a.refuted && (best == nil || a.difference() < best.difference()) {
			best = &alignments[i]
		}
	}
	if best == nil {
		return 0, false, false
	}
	// Footage that only follows on from the other looks most like it where they share least.
	enclosed := best.at != first && best.at != last
	return best.at, true, best.difference() < worst/2 && (enclosed || best.difference() < sameEncoding)
}

// alignments are a frame apart, and span the error of a time in whole seconds.
func (c claim) alignments() (all []alignment) {
	fps := min(c.original.FPS, 240)
	least := 0.5 / fps
	if c.twin {
		least = c.file.Seconds / 2
	}
	for frame := math.Floor((c.at-resolution)*fps) - 1; frame <= math.Ceil((c.at+resolution)*fps)+1; frame++ {
		if from, to := c.shared(frame / fps); to-from >= least {
			all = append(all, alignment{at: frame / fps})
		}
	}
	return all
}

// score compares one frame of the file with the original's frame at each alignment.
func (c claim) score(alignments []alignment, frame thumbnail, originals []thumbnail) {
	interval := 1 / c.original.FPS
	for i := range alignments {
		a := &alignments[i]
		offset := frame.offset + a.at
		if offset < -interval/2 || offset > c.original.Seconds-interval/2 {
			continue
		}
		// At another frame rate, the frame may be a neighbour of the nearest.
		nearest := sort.Search(len(originals), func(k int) bool { return originals[k].offset >= offset-interval/2 })
		nearest = min(nearest, len(originals)-1)
		if nearest < 0 || math.Abs(originals[nearest].offset-offset) > 2*interval {
			a.refuted = true
			continue
		}
		difference, same := frame.differenceFrom(originals[nearest])
		a.sum, a.frames = a.sum+difference, a.frames+1
		a.refuted = a.refuted || !same && !slices.ContainsFunc(originals[max(nearest-1, 0):min(nearest+2, len(originals))], frame.shows)
	}
}

type thumbnail struct {
	offset float64
	pixels []byte // RGBA
}

func (t thumbnail) differenceFrom(other thumbnail) (rms float64, same bool) {
	var sum, most int
	for i, value := range t.pixels {
		difference := int(value) - int(other.pixels[i])
		sum, most = sum+difference*difference, max(most, difference*difference)
	}
	rms = math.Sqrt(float64(sum) / float64(len(t.pixels)/4*3))
	return rms, rms <= maxDifference && most <= maxCellDifference*maxCellDifference
}

func (t thumbnail) shows(other thumbnail) bool {
	_, same := t.differenceFrom(other)
	return same
}

func (c claim) thumbnailSize() image.Rectangle {
	width := min(c.file.Width/leastCell, c.original.Width/leastCell, thumbnailWidth)
	height := min(c.file.Height/leastCell, c.original.Height/leastCell, thumbnailHeight)
	if c.twin && !c.file.event { // which is encoded coarsely
		width, height = min(width, thumbnailWidth/3), min(height, thumbnailHeight/3)
	}
	return image.Rect(0, 0, max(width, 1), max(height, 1))
}

// thumbnails decodes a span of one of the two files. A file that is cut short gives the frames that it has.
func (c claim) thumbnails(ctx context.Context, s *Segment, from, to float64) (frames []thumbnail, err error) {
	size := c.thumbnailSize()
	decoder, err := decode.Open(ctx, decode.Options{
		Input: s.Path, Track: s.Index, SourceFPS: s.SourceFPS, Width: size.Dx(), Height: size.Dy(),
		From: max(from, 0), Until: max(to, 1/s.FPS),
	})
	if err != nil {
		return nil, err
	}
	defer decoder.Close()
	for {
		frame, err := decoder.Next()
		switch {
		case errors.Is(err, io.EOF) || errors.Is(err, decode.ErrTruncated):
			return frames, nil
		case err != nil:
			return nil, err
		}
		decoded, err := png.Decode(bytes.NewReader(frame.Image))
		if err != nil {
			return nil, err
		}
		picture := image.NewRGBA(size)
		draw.Draw(picture, size, decoded, image.Point{}, draw.Src)
		frames = append(frames, thumbnail{frame.Offset, picture.Pix})
	}
}
