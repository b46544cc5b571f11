// Package ingest turns videos, cards of them, folders of frames, datasets, cameras and dumps into the numbered clips of a run.
//
// To add a kind of source, write a function that returns a [Source], as file.go and live.go do, and give
// it a case in openSource, in open.go. If only the way to read the frames is new, such as another
// camera interface, add a case to openReader in internal/media/decode/stream.go instead.
//
// It is a stage of the roadstream program, not a library: its API follows internal types.
package ingest

import (
	"context"
	"iter"

	"roadstream/event"
	"roadstream/internal/clip/wire"
	"roadstream/internal/media/decode"
	"roadstream/internal/media/evidence"
)

// Source is one named input.
type Source struct {
	name        string
	argument    string // that it was opened for
	origin      string // its path, or its URL without credentials
	fingerprint string
	input       string // see event.Setup.Input
	frames      int
	live        bool
	detector    *wire.Detector // of a dump, whose clips hold boxes
	recording   bool           // behind a URL
	assumedFPS  float64
	locked      bool          // all of it, by its camera
	ofDataset   bool          // with every frame
	file        *file         // nil unless it is one file or folder of frames
	drive       *drive        // nil unless it is of a card
	footage     *wire.Footage // nil if it is not known before the first clip
	camera      wire.Camera
	decoding    *decode.Options    // those that its clips go by; nil for a dump
	aliases     []string           // the other names by which --camera may mean it
	evidence    *evidence.Folder   // nil unless it keeps clips
	recorder    *evidence.Recorder // of its current run
	clips       func(ctx context.Context, from int) iter.Seq[*wire.Clip]
}

// Name is what events call the source.
func (s *Source) Name() string { return s.name }

// Argument is the one that the source was opened for. A dump's sources have none.
func (s *Source) Argument() string { return s.argument }

// FOV is the field of view that the user gave for the source, or 0.
func (s *Source) FOV() float64 { return s.camera.FOV }

// Frames is the expected number of the last frame, or 0 if that is not known.
func (s *Source) Frames() int { return s.frames }

// Live reports whether the source goes on without waiting for the pipeline.
func (s *Source) Live() bool { return s.live }

// Detected reports whether the clips hold boxes in place of images.
func (s *Source) Detected() bool { return s.detector != nil }

// Stamp notes on a clip what is known of the source before it is read: its camera, and a dump's detector.
func (s *Source) Stamp(clip *wire.Clip) {
	framing := clip.Camera.Framing
	clip.Camera = s.camera
	clip.Camera.Framing = framing
	if s.detector != nil {
		clip.Detector = *s.detector
	}
}

// Fingerprint is equal for sources that give equal clips.
func (s *Source) Fingerprint() string { return s.fingerprint }

// Clips yields the clips from the given number on. Clip 0 says that the source is online, and the
// last says how it ended. If ctx ends first, a file's clips just stop.
func (s *Source) Clips(ctx context.Context, from int) iter.Seq[*wire.Clip] {
	return s.described(s.clips(ctx, from))
}

// ClipsAfter is Clips for a caller who knows the last frame of the clips before. A drive then skips its earlier files.
func (s *Source) ClipsAfter(ctx context.Context, from, frame int) iter.Seq[*wire.Clip] {
	if s.drive == nil || from == 0 {
		return s.Clips(ctx, from)
	}
	return s.described(s.drive.clipsAfter(ctx, frame))
}

func (s *Source) described(clips iter.Seq[*wire.Clip]) iter.Seq[*wire.Clip] {
	return func(yield func(*wire.Clip) bool) {
		for clip := range clips {
			if clip.Footage == nil && clip.Status != nil && clip.Status.State == event.Online {
				clip.Footage = s.footage
			}
			s.noteClips(clip)
			s.Stamp(clip)
			clip.AssumedFPS, clip.Input = s.assumedFPS, s.input
			for i := range clip.Frames {
				clip.Frames[i].Locked = clip.Frames[i].Locked || s.locked
			}
			if !yield(clip) {
				return
			}
		}
	}
}
