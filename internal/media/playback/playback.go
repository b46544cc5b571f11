// Package playback gives a browser a drive's footage: the file itself where it can play that, and
// otherwise short pieces that are converted as they are asked for.
package playback

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"slices"
	"sync"

	"roadstream/event"
	"roadstream/internal/media/footage"
)

const (
	pieceSeconds = 3
	stillSide    = 640
	// edge is a stretch too short to be a part of its own, in seconds.
	edge = 0.002
)

// Player serves footage. It is safe for concurrent use.
type Player struct {
	finder         *footage.Finder
	pieces, stills *maker
	probes         sync.Map // a file's ID, to its probe
}

// New returns a player that also looks for footage under a folder, unless that is "".
func New(folder string) *Player {
	return &Player{finder: &footage.Finder{Folder: folder}, pieces: newMaker(2, 64<<20), stills: newMaker(3, 32<<20)}
}

// Finder is where the player looks for footage.
func (p *Player) Finder() *footage.Finder { return p.finder }

// Part is a stretch of a drive that is played from one address, or has no footage.
type Part struct {
	Start     float64 `json:"start"`
	End       float64 `json:"end"`
	At        float64 `json:"at"` // where Start is in the video
	Converted bool    `json:"converted"`
	Problem   string  `json:"problem"` // why there is no footage
	Last      bool    `json:"last"`

	File, Piece int `json:"-"`
}

// PartAt returns the part that holds an offset, for a browser that plays some codecs by itself.
func (p *Player) PartAt(ctx context.Context, setup *event.Setup, length, offset float64, codecs []string) Part {
	if setup != nil && setup.Clips != nil {
		return p.partOfClip(ctx, setup, length, offset, codecs)
	}
	if setup == nil || len(setup.Files) == 0 {
		return Part{End: length, Problem: footage.ErrUnnamed.Error(), Last: true}
	}
	index, _ := footage.At(setup.Files, offset+edge)
	file, lastFile := setup.Files[index], index+1 == len(setup.Files)
	part := Part{Start: file.Offset, End: endOf(setup, index, length), At: file.Skip, File: index, Last: lastFile}
	if !lastFile && offset+edge >= part.End {
		return Part{Start: part.End, End: setup.Files[index+1].Offset, Problem: "nothing was recorded here"}
	}
	found, err := p.probe(ctx, file)
	if err == nil && found.playsAsItIs(setup, file) && slices.Contains(codecs, found.Codec) {
		part.At += found.Start
		return part
	}
	if err != nil {
		part.Problem = err.Error()
		return part
	}
	pieces := piecesIn(part.End - part.Start)
	part.Piece = int(min(max(offset+edge-part.Start, 0)/pieceSeconds, float64(pieces-1)))
	part.Start, part.End = pieceOf(part.Start, part.End, part.Piece)
	part.At, part.Converted, part.Last = 0, true, lastFile && part.Piece == pieces-1
	return part
}

// Narrow returns the drive and the length to which the numbers in the Part at an offset refer. That is the drive
// itself, or for a camera the one clip that holds the offset, since clips come and go.
func (p *Player) Narrow(ctx context.Context, setup *event.Setup, length, offset float64) (*event.Setup, float64, error) {
	if setup == nil || setup.Clips == nil {
		return setup, length, nil
	}
	clip, err := p.finder.WithClips(ctx, setup, offset+edge, offset+edge, offset+edge)
	return clip, 0, err
}

func (p *Player) partOfClip(ctx context.Context, setup *event.Setup, length, offset float64, codecs []string) Part {
	clip, _, err := p.Narrow(ctx, setup, length, offset)
	if err != nil {
		const lookAgain = 5 // seconds, as a clip may be on its way
		end := min(p.finder.NextClip(setup.Clips, offset+edge), offset+lookAgain)
		return Part{Start: offset, End: min(end, max(length, offset)), Problem: err.Error(), Last: end >= length}
	}
	part := p.PartAt(ctx, clip, 0, offset, codecs)
	part.Last = part.End >= length
	return part
}

// endOf is the offset at which a file's footage ends. A hole of a frame or two after it is not worth showing.
func endOf(setup *event.Setup, index int, length float64) float64 {
	file := setup.Files[index]
	end := file.Offset + file.Duration
	if index+1 == len(setup.Files) {
		return max(end, length) // as a raw stream does not say how long it is
	}
	if next := setup.Files[index+1].Offset; next-end < footage.MinHole {
		return next
	}
	return end
}

// piecesIn leaves the last piece between a third of the usual length and a third more than it.
func piecesIn(seconds float64) int {
	return int(min(max(math.Ceil(seconds/pieceSeconds-1.0/3), 1), math.MaxInt32))
}

func pieceOf(start, end float64, piece int) (from, to float64) {
	from = start + float64(piece)*pieceSeconds
	if piece+1 == piecesIn(end-start) {
		return from, end
	}
	return from, from + pieceSeconds
}

// ErrNoPart is the error for a file or a piece that a drive does not have.
var ErrNoPart = errors.New("the drive has no such footage")

// Open opens one of a drive's files, if it is a video that a browser may be able to play, and gives its media type.
func (p *Player) Open(ctx context.Context, setup *event.Setup, index int) (*os.File, string, error) {
	if setup == nil || index < 0 || index >= len(setup.Files) {
		return nil, "", ErrNoPart
	}
	found, err := p.probe(ctx, setup.Files[index])
	if err != nil {
		return nil, "", err
	}
	if !found.playsAsItIs(setup, setup.Files[index]) {
		return nil, "", fmt.Errorf("%w that a browser can play as it is", ErrNoPart)
	}
	file, err := os.Open(found.path)
	return file, found.mediaType(), err
}

// Piece converts one piece of a file, to WebM or else to MP4.
func (p *Player) Piece(ctx context.Context, setup *event.Setup, length float64, index, piece int, webm bool) ([]byte, error) {
	if setup == nil || index < 0 || index >= len(setup.Files) {
		return nil, ErrNoPart
	}
	file, end := setup.Files[index], endOf(setup, index, length)
	if piece < 0 || piece >= piecesIn(end-file.Offset) {
		return nil, ErrNoPart
	}
	from, to := pieceOf(file.Offset, end, piece)
	return p.pieces.get(ctx, fmt.Sprint(file, setup.UpsideDown, from, to, webm), func(ctx context.Context) ([]byte, error) {
		if _, err := p.probe(ctx, file); err != nil {
			return nil, err
		}
		return p.convert(ctx, only(setup, index), from, to, webm)
	})
}

// Still returns the picture at an offset, as a JPEG.
func (p *Player) Still(ctx context.Context, setup *event.Setup, offset float64) ([]byte, error) {
	if setup == nil || len(setup.Files) == 0 {
		return nil, footage.ErrUnnamed
	}
	index, _ := footage.At(setup.Files, offset)
	file := setup.Files[index]
	return p.stills.get(ctx, fmt.Sprint(file, setup.UpsideDown, offset), func(ctx context.Context) ([]byte, error) {
		if _, err := p.probe(ctx, file); err != nil {
			return nil, err
		}
		frame, err := p.finder.Still(ctx, only(setup, index), offset, stillSide, 85)
		return frame.Image, err
	})
}

// only keeps decoding from running on into a file that has not been probed.
func only(setup *event.Setup, index int) *event.Setup {
	one := *setup
	one.Files = setup.Files[index : index+1]
	return &one
}

func explainTool(err error, complaint []byte) error {
	if errors.Is(err, exec.ErrNotFound) {
		return errors.New("showing the video needs the programs ffmpeg and ffprobe; install FFmpeg")
	}
	return fmt.Errorf("%w: %.300s", err, complaint)
}
