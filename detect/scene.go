package detect

import (
	"fmt"
	"slices"

	"roadstream/internal/clip/wire"
	"roadstream/internal/media/picture"
	"roadstream/internal/perception/estimate"
	"roadstream/internal/perception/scene"
)

// measured adds distance and time to contact to a network that scores its own actions and locations.
type measured struct{ detector }

func (m measured) describe(camera wire.Camera) description {
	d := m.detector.describe(camera)
	d.distances = true
	return d
}

func (m measured) detect(clip *wire.Clip, pictures []picture.RGB) error {
	if err := m.detector.detect(clip, pictures); err != nil {
		return err
	}
	scene.Measure(clip, pictures)
	return nil
}

// roadModel finds the roadway in a picture.
type roadModel interface {
	Digest() string
	Find(picture.RGB) (scene.Road, error)
	Close()
}

// perceiver runs a single-frame detector on key frames only, carries the boxes to the frames between,
// and measures how they move. Tube scores what they do and where, from those measurements.
type perceiver struct {
	frameDetector detector
	road          roadModel
	every         int // frames from one key frame to the next; 0 is as few as will do
}

func (p perceiver) describe(camera wire.Camera) description {
	digest := fmt.Sprint("sightings ", p.every)
	if p.road != nil {
		digest += " road " + p.road.Digest()
	}
	d := p.frameDetector.describe(camera).with("", digest, estimate.Labels(camera, p.road != nil))
	d.ego, d.distances = estimate.EgoActions(camera), true
	return d
}

func (perceiver) reads(int) int { return wire.ClipLength }

func (p perceiver) detect(clip *wire.Clip, pictures []picture.RGB) (err error) {
	var road scene.Road
	if p.road != nil && clip.Camera.Mount == wire.Forward {
		if road, err = p.road.Find(pictures[len(clip.Frames)/2]); err != nil {
			return err
		}
	}
	detected := make([]bool, len(clip.Frames))
	observe := func(groups [][]int) (*scene.Scene, error) {
		for _, group := range groups {
			if key := middle(group); !detected[key] {
				if err := p.frameDetector.detect(&wire.Clip{Frames: clip.Frames[key : key+1]}, pictures[key:key+1]); err != nil {
					return nil, err
				}
				detected[key] = true
			}
		}
		return scene.Observe(clip, pictures, road), nil
	}
	offsets := clip.Offsets()[:len(clip.Frames)]
	groups := groupsOf(offsets, p.every)
	seen, err := observe(groups)
	if closer := groupsOf(offsets, everyInDanger); err == nil && p.every == 0 && len(closer) > len(groups) && seen.Threatens() {
		groups = closer
		for i := range clip.Frames {
			if !slices.ContainsFunc(groups, func(group []int) bool { return middle(group) == i }) {
				clip.Frames[i].Seen = wire.Detections{}
			}
		}
		seen, err = observe(groups)
	}
	if err != nil {
		return err
	}
	for _, group := range groups {
		seen.Carry(clip.Frames, middle(group), group)
	}
	seen.Report(clip.Frames)
	return p.checkSight(clip, pictures, road)
}

// longestCarry is in seconds. Optical flow loses too many boxes beyond it, so a low --fps gets more key frames.
const longestCarry = 0.45

// everyInDanger is the frames from one key frame to the next in a clip in which an agent threatens.
const everyInDanger = 2

// groupsOf divides a clip's frames among key frames: one in every so many, or if that is 0, as few as will do.
func groupsOf(offsets []float64, every int) [][]int {
	frames := make([]int, len(offsets))
	for i := range frames {
		frames[i] = i
	}
	size := every
	if size == 0 {
		size = len(frames)
		for size > 1 && offsets[size/2]-offsets[0] > longestCarry {
			size--
		}
	}
	return slices.Collect(slices.Chunk(frames, size))
}

func middle(group []int) int { return group[len(group)/2] }
