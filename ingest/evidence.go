package ingest

import (
	"roadstream/event"
	"roadstream/internal/clip/wire"
	"roadstream/internal/media/evidence"
)

// KeepClips has a live source keep its video around incidents, and reports whether it is one.
func (s *Source) KeepClips(folder *evidence.Folder) bool {
	if s.live {
		s.evidence, s.decoding.Packets = folder, true
	}
	return s.live
}

// Record starts the recorder that the next call of Clips feeds, which the caller closes. It is nil without KeepClips.
func (s *Source) Record(run string) *evidence.Recorder {
	if s.evidence != nil {
		s.recorder = s.evidence.Record(s.name, run)
	}
	return s.recorder
}

// noteClips names the clips on any marker that may begin a run, for its setup.
func (s *Source) noteClips(clip *wire.Clip) {
	if s.recorder == nil || clip.Status == nil || clip.Status.State != event.Online && clip.Status.State != event.Offline {
		return
	}
	footage := *s.footage
	if shape := clip.Footage; shape != nil {
		footage.Width, footage.Height, footage.PixelAspect = shape.Width, shape.Height, shape.PixelAspect
	}
	footage.Clips, clip.Footage = s.recorder.Clips(), &footage
}
