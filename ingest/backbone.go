package ingest

import (
	"fmt"

	"roadstream/internal/clip/wire"
)

// publishedPlan is how the code of ROAD-R (Giunchiglia et al., 2022) cuts a video for a backbone.
// Its clips are counted back from the video's end, and one more begins at the start. A frame takes
// the detections of the earliest clip that keeps it. So a recurrent network has always seen two frames
// before one that counts, and I3D two after it.
func publishedPlan(backbone string, frames int) clipPlan {
	p := clipPlan{stride: 6, keep: wire.ClipLength}
	switch backbone {
	case "I3D":
		p.keep = 6
	case "C2D":
		p.stride = wire.ClipLength
	}
	p.firstStep = max(frames-wire.ClipLength, 0) % p.stride
	return p
}

// CutFor gives a dataset's video the clips that the published scores of a 3D-RetinaNet backbone rest
// on. It reports whether the source is such a video. Call it before Clips.
func (s *Source) CutFor(backbone string) bool {
	if !s.ofDataset {
		return false
	}
	s.file.plan = publishedPlan(backbone, s.file.frames)
	s.fingerprint += fmt.Sprint(" cut as ", s.file.plan)
	return true
}
