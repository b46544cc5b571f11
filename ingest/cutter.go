package ingest

import (
	"cmp"
	"slices"

	"roadstream/internal/clip/wire"
)

// A clipPlan says where clips start, and which of their frames they give detections for.
type clipPlan struct {
	stride    int // from one clip's start to the next
	firstStep int // the same for the first clip; 0 is stride
	keep      int // a clip answers for this many frames from its start, less any that the one before has; 0 is stride
}

// start returns how many frames come before a clip, which counts from 1.
func (p clipPlan) start(clip int) int {
	if clip <= 1 {
		return 0
	}
	return cmp.Or(p.firstStep, p.stride) + (clip-2)*p.stride
}

// answered returns how many of a clip's frames the clip before has answered for.
func (p clipPlan) answered(clip int) int {
	if clip <= 1 {
		return 0
	}
	return p.start(clip-1) + cmp.Or(p.keep, p.stride) - p.start(clip)
}

// cutter cuts sampled frames into overlapping clips, so that exactly one clip gives the detections for each frame.
type cutter struct {
	clipPlan
	done    int // clips
	framing wire.Framing
	frames  []wire.Frame
	images  [][]byte
}

func (c *cutter) add(frame wire.Frame, image []byte) {
	c.frames = append(c.frames, frame)
	c.images = append(c.images, image)
}

func (c *cutter) held() int { return len(c.frames) }

// next cuts a clip that is not the last. It needs a whole clip's frames.
func (c *cutter) next() *wire.Clip {
	return c.cut(cmp.Or(c.keep, c.stride), c.start(c.done+2)-c.start(c.done+1))
}

// last cuts a clip that gives detections for all the frames that remain, or returns nil if none do.
func (c *cutter) last() *wire.Clip {
	if c.held() <= c.answered(c.done+1) {
		return nil
	}
	return c.cut(c.held(), c.held())
}

func (c *cutter) cut(end, step int) *wire.Clip {
	c.done++
	clip := &wire.Clip{Behind: c.answered(c.done), Images: slices.Clone(c.images[:min(c.held(), wire.ClipLength)])}
	clip.Frames = slices.Clone(c.frames[clip.Behind:end])
	for _, frame := range c.frames[end:len(clip.Images)] {
		clip.Ahead = append(clip.Ahead, frame.At.Offset)
	}
	clip.Camera.Framing = c.framing
	c.frames = slices.Delete(c.frames, 0, step)
	c.images = slices.Delete(c.images, 0, step)
	return clip
}
