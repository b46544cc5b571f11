package ingest

import (
	"context"
	"iter"
	"slices"

	"golang.org/x/sync/semaphore"

	"roadstream/internal/media/decode"
)

// These bound what one decoder holds. The bytes are over three minutes of a file, with the default settings.
const maxFramesAhead, maxBytesAhead = 1 << 14, 256 << 20

// readAhead decodes a card's next files while one is played, and holds their frames. So many decoders work at
// once, and yet the clips keep one order, which replays and their outputs rest on. It is for one player at a time.
type readAhead struct {
	decoders  int
	bytesEach int64 // that a decoder may hold; it then waits for its turn
	decode    func(context.Context, decode.Options) iter.Seq2[decode.Frame, error]
	started   map[decode.Options]*prefetch
}

// A prefetch is one file's decoder, and the frames that it holds.
type prefetch struct {
	parent context.Context
	stop   context.CancelFunc
	held   chan heldFrame
	room   *semaphore.Weighted
}

type heldFrame struct {
	decode.Frame
	err   error
	bytes int64
}

// newReadAhead takes at most a quarter of the memory.
func newReadAhead() *readAhead {
	decoders := decode.AtOnce()
	return &readAhead{decoders, min(decode.Memory()/4/int64(decoders), maxBytesAhead), framesOf, map[decode.Options]*prefetch{}}
}

// frames yields those of the first file. The others are the next to be asked for.
func (a *readAhead) frames(ctx context.Context, files []decode.Options) iter.Seq2[decode.Frame, error] {
	if a.decoders == 1 {
		return a.decode(ctx, files[0])
	}
	return func(yield func(decode.Frame, error) bool) {
		a.startOnly(ctx, files)
		current := a.started[files[0]]
		delete(a.started, files[0])
		defer current.stop()
		for frame := range current.held {
			current.room.Release(frame.bytes)
			if !yield(frame.Frame, frame.err) {
				if frame.err == nil { // after an error, the player goes on to the next file
					a.startOnly(ctx, nil)
				}
				return
			}
		}
	}
}

func (a *readAhead) startOnly(ctx context.Context, files []decode.Options) {
	for file, p := range a.started {
		if p.parent != ctx || !slices.Contains(files, file) { // another context could end it too soon
			p.stop()
			delete(a.started, file)
		}
	}
	for _, file := range files {
		if a.started[file] == nil {
			a.started[file] = a.start(ctx, file)
		}
	}
}

func (a *readAhead) start(parent context.Context, file decode.Options) *prefetch {
	ctx, stop := context.WithCancel(parent)
	p := &prefetch{parent, stop, make(chan heldFrame, maxFramesAhead), semaphore.NewWeighted(a.bytesEach)}
	go func() {
		defer close(p.held)
		for frame, err := range a.decode(ctx, file) {
			bytes := min(int64(len(frame.Image)), a.bytesEach)
			if p.room.Acquire(ctx, bytes) != nil {
				return
			}
			select {
			case p.held <- heldFrame{frame, err, bytes}:
			case <-ctx.Done():
				return
			}
		}
	}()
	return p
}

// queueDrives puts first the drives that have locked footage, where a crash would be. It then tells each drive
// which comes next.
func queueDrives(sources []*Source) {
	turn := func(s *Source) int {
		if s.drive != nil && s.drive.HasLocked() {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(sources, func(a, b *Source) int { return turn(a) - turn(b) })
	ahead := newReadAhead()
	var next *drive
	for _, source := range slices.Backward(sources) {
		if source.drive != nil {
			source.drive.ahead, source.drive.next = ahead, next
		}
		next = source.drive
	}
}

// upcoming says how to decode as many files as may be decoded at once, from one of a drive's on.
func (p *player) upcoming(i int) (decodings []decode.Options) {
	for d, files := &p.drive, p.files; ; d, files, i = d.next, d.next.Files(), 0 {
		for ; i < len(files) && len(decodings) < p.ahead.decoders; i++ {
			segment, decoding := d.Segments[i], *d.decoding
			decoding.Input, decoding.Track, decoding.SourceFPS = segment.Path, segment.Index, segment.SourceFPS
			decoding.Origin, decoding.After = files[i].Offset-files[i].Skip, segment.Repeated()
			decodings = append(decodings, decoding)
		}
		// The places of a drive's files are not known until their frames are counted.
		if len(decodings) == p.ahead.decoders || d.next == nil || !d.next.IsCounted() {
			return decodings
		}
	}
}
