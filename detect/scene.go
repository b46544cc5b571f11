package detect

import (
	"fmt"
	"math"
	"slices"

	"roadstream/internal/clip/geom"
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

	agents *memo[wire.Detections]
	roads  *memo[scene.Road]
}

func (p perceiver) describe(camera wire.Camera) description {
	digest := fmt.Sprint("sightings of paired clips ", p.every)
	if p.road != nil {
		digest += " road " + p.road.Digest()
	}
	d := p.frameDetector.describe(camera).with("", digest, estimate.Labels(camera, p.road != nil))
	d.ego, d.distances = estimate.EgoActions(camera), true
	return d
}

func (perceiver) reads(int) int { return wire.ClipLength }

func (p perceiver) detect(clip *wire.Clip, pictures []picture.RGB) error {
	offsets := clip.Offsets()[:len(clip.Frames)]
	groups, closer := groupsOf(offsets, p.every), groupsOf(offsets, everyInDanger)
	seen, road, err := p.observe(clip, pictures, groups, roadPicture(clip))
	if err == nil && p.every == 0 && len(closer) > len(groups) && seen.Threatens() {
		groups = closer
		seen, road, err = p.observe(clip, pictures, groups, len(clip.Frames)/2)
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

// observe leaves boxes in each group's key frame, and in no other.
func (p perceiver) observe(clip *wire.Clip, pictures []picture.RGB, groups [][]int,
	roadIn int) (seen *scene.Scene, road scene.Road, err error) {
	for i := range clip.Frames {
		clip.Frames[i].Seen = wire.Detections{}
	}
	for _, group := range groups {
		key := middle(group)
		if clip.Frames[key].Seen, err = p.findAgents(clip, pictures[key]); err != nil {
			return nil, nil, err
		}
	}
	if road, err = p.findRoad(clip, pictures, roadIn); err != nil {
		return nil, nil, err
	}
	return scene.Observe(clip, pictures, road), road, nil
}

// findAgents returns boxes that the caller may change.
func (p perceiver) findAgents(clip *wire.Clip, in picture.RGB) (wire.Detections, error) {
	found, err := p.agents.of(clip.Run, in, func() (wire.Detections, error) {
		alone := wire.Clip{Frames: make([]wire.Frame, 1)}
		err := p.frameDetector.detect(&alone, []picture.RGB{in})
		return alone.Frames[0].Seen, err
	})
	found.Boxes = slices.Clone(found.Boxes)
	for i, box := range found.Boxes {
		found.Boxes[i].Scores = slices.Clone(box.Scores)
	}
	return found, err
}

// findRoad looks in one picture, and then in the middle one if someone is at the kerb.
func (p perceiver) findRoad(clip *wire.Clip, pictures []picture.RGB, in int) (scene.Road, error) {
	if p.road == nil || clip.Camera.Mount != wire.Forward {
		return nil, nil
	}
	road, err := p.roads.of(clip.Run, pictures[in], func() (scene.Road, error) { return p.road.Find(pictures[in]) })
	if own := len(clip.Frames) / 2; err == nil && in != own && isAtKerb(clip.Frames[own].Seen.Boxes, road) {
		return p.findRoad(clip, pictures, own)
	}
	return road, err
}

// roadPicture is the picture to find the road in. The road keeps its place in the view, so clips go in pairs, and
// both take a picture that they share.
func roadPicture(clip *wire.Clip) int {
	const furthest = 0.3 // seconds from the clip's middle
	offsets, own, shared := clip.Offsets(), len(clip.Frames)/2, clip.Number%2*len(clip.Frames)
	if overlaps := len(offsets) > len(clip.Frames); !overlaps || math.Abs(offsets[shared]-offsets[own]) > furthest {
		return own
	}
	return shared
}

// isAtKerb reports whether someone is so near the road's edge that a quarter of a second may decide which side it is.
func isAtKerb(boxes []wire.Box, road scene.Road) bool {
	return slices.ContainsFunc(boxes, func(box wire.Box) bool {
		return box.Agent() == pedestrian && box.Agentness > 0.5 && math.Abs(road.Under(geom.Float64(box.Corners))-0.5) < 0.2
	})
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
