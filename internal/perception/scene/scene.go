// Package scene works out from one clip what a single-frame detector cannot see: how the car moves,
// how far away each agent is, what it is doing, and where. It keeps nothing from clip to clip.
//
// scene.go follows the boxes by optical flow. egomotion.go and speed.go read the car's own motion from
// the background, motion.go takes that away from each agent's, and labels.go turns the rest into scores.
package scene

import (
	"cmp"
	"math"
	"slices"

	"roadstream/internal/clip/geom"
	"roadstream/internal/clip/wire"
	"roadstream/internal/media/picture"
	"roadstream/internal/perception/scene/flow"
)

// Road is where the roadway is in a clip's middle picture. Places are shares of its width and height.
type Road interface {
	// At is the probability that a point is on the roadway.
	At(x, y float64) float64
	// Under is the probability that an agent stands on the roadway.
	Under(box geom.Box[float64]) float64
}

// Scene is what one clip shows.
type Scene struct {
	camera  wire.Camera
	lens    lens
	offsets []float64 // of each picture, in seconds
	road    Road
	ego     egomotion
	agents  []*agent
	agentOf [][]*agent // for each frame that was detected, that of each box
}

// agent is a detected box, followed through the clip.
type agent struct {
	kind      kind
	agentness float32
	key       int // the picture that it was detected in
	track     flow.Track
	motion    motion
	measured  bool
}

func (a *agent) box() geom.Box[float64] { return a.track.Boxes[a.key] }
func (a *agent) confident() bool        { return a.agentness > 0.5 }

func (a *agent) depth(l lens) (metres float64, known bool) { return a.kind.depth(a.box(), l) }

// Observe follows the boxes of a clip's frames, and measures them and the car. Frames without boxes
// are fine. Without a road, no place is scored.
func Observe(clip *wire.Clip, pictures []picture.RGB, road Road) *Scene {
	const weakest = 0.1 // that can extend a tube
	return observe(clip, pictures, road, weakest)
}

// Measure gives distances and times to contact to a clip that has boxes in every frame. With nothing to
// carry, its many weak boxes are not worth following, and get only a distance.
func Measure(clip *wire.Clip, pictures []picture.RGB) {
	const weakest = 0.3
	observe(clip, pictures, nil, weakest).Measure(clip.Frames)
}

func observe(clip *wire.Clip, pictures []picture.RGB, road Road, minAgentness float32) *Scene {
	s := &Scene{camera: clip.Camera, lens: newLens(clip.Camera, pictures[0].Width, pictures[0].Height), offsets: clip.Offsets(), road: road}
	s.offsets = s.offsets[:min(len(s.offsets), len(pictures))]
	grays := make([]flow.Gray, len(s.offsets))
	for i := range grays {
		grays[i] = flow.ToGray(pictures[i])
	}
	s.follow(clip.Frames, grays, minAgentness)
	s.findEgomotion(grays, len(clip.Frames)/2)
	for _, a := range s.agents {
		a.motion, a.measured = a.measure(s.ego, s.offsets, s.lens)
		if a.measured && a.kind.onFoot {
			a.steady(s.ego, s.offsets, s.lens)
		}
	}
	return s
}

// follow starts from the middle frame. A box of another frame is followed only if no track leads to it.
func (s *Scene) follow(frames []wire.Frame, pictures []flow.Gray, minAgentness float32) {
	s.agentOf = make([][]*agent, len(frames))
	order := make([]int, len(frames))
	for i := range order {
		order[i] = i
	}
	fromMiddle := func(i int) int { return max(i-len(frames)/2, len(frames)/2-i) }
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(fromMiddle(a), fromMiddle(b)) })
	for _, key := range order {
		var added []*agent
		var boxes []geom.Box[float64]
		for i := range frames[key].Seen.Boxes {
			detected := &frames[key].Seen.Boxes[i]
			box, k := s.inPixels(detected), kinds[detected.Agent()]
			a := s.agentAt(key, box, k)
			if a == nil && detected.Agentness >= minAgentness && box.Area() > 0 {
				a = &agent{kind: k, agentness: detected.Agentness, key: key}
				added, boxes = append(added, a), append(boxes, box)
			}
			s.agentOf[key] = append(s.agentOf[key], a)
		}
		for i, track := range flow.Carry(pictures, key, boxes) {
			added[i].track = track
		}
		s.agents = append(s.agents, added...)
	}
}

func (s *Scene) inPixels(box *wire.Box) geom.Box[float64] {
	return geom.Float64(box.Corners).Scaled(s.lens.width, s.lens.height)
}

func (s *Scene) inShares(box geom.Box[float64]) geom.Box[float64] {
	return box.Scaled(1/s.lens.width, 1/s.lens.height).Clipped()
}

func (s *Scene) agentAt(picture int, box geom.Box[float64], k kind) (best *agent) {
	most := 0.5
	for _, a := range s.agents {
		if overlap := a.track.Boxes[picture].IoU(box); a.kind == k && overlap > most {
			best, most = a, overlap
		}
	}
	return best
}

func (s *Scene) findEgomotion(pictures []flow.Gray, key int) {
	s.ego = egomotion{turns: make([]rotation, len(pictures)-1), speed: 0, speedError: 2 * unknownSpeed}
	if s.camera.Mount == wire.Fixed {
		s.ego.speedError = 0
	}
	if s.camera.Mount != wire.Forward {
		return
	}
	// The bonnet and the dashboard are at the bottom.
	corners := slices.DeleteFunc(flow.Corners(pictures[key], 240), func(p flow.Point) bool {
		return p.Y > 0.85*s.lens.height || s.onAgent(p, key)
	})
	s.ego = estimateEgomotion(flow.Follow(pictures, key, corners), s.offsets, s.lens, guessHorizon(s.agents, s.lens))
	s.ego.leftTraffic = s.camera.LeftTraffic
	s.ego.estimateSpeed(pictures, s.offsets, s.lens, cameraHeight(s.agents, s.lens, s.ego.heading.y), func(p flow.Point) bool {
		return (s.road == nil || s.road.At(p.X/s.lens.width, p.Y/s.lens.height) > 0.5) && !s.onAgent(p, key)
	})
	s.ego.refineSpeed(s.agents, s.offsets, s.lens)
}

func (s *Scene) onAgent(p flow.Point, picture int) bool {
	return slices.ContainsFunc(s.agents, func(a *agent) bool {
		box := &a.track.Boxes[picture]
		margin := 0.1 * (box[3] - box[1]) // which takes in its shadow
		return a.agentness > 0.3 && p.X > box[0]-margin && p.X < box[2]+margin && p.Y > box[1]-margin && p.Y < box[3]+margin
	})
}

// each visits every box that was followed.
func (s *Scene) each(frames []wire.Frame, visit func(frame int, box *wire.Box, a *agent)) {
	for frame, agents := range s.agentOf {
		for i, a := range agents {
			if a != nil {
				visit(frame, &frames[frame].Seen.Boxes[i], a)
			}
		}
	}
}

// Carry gives the other frames of a group the boxes of its key frame, moved as their agents moved.
func (s *Scene) Carry(frames []wire.Frame, key int, group []int) {
	for i, a := range s.agentOf[key] {
		if a == nil {
			continue
		}
		detected, last := &frames[key].Seen.Boxes[i], key
		for _, to := range slices.Backward(group) {
			box, inView := s.carried(*detected, a.track, key, to)
			if to == key || !inView {
				continue
			}
			last = max(last, to)
			box.Remaining = float32(s.offsets[last] - s.offsets[to])
			frames[to].Seen.Boxes, s.agentOf[to] = append(frames[to].Seen.Boxes, box), append(s.agentOf[to], a)
		}
		detected.Remaining = float32(s.offsets[last] - s.offsets[key])
	}
}

func (s *Scene) carried(box wire.Box, track flow.Track, from, to int) (_ wire.Box, inView bool) {
	if !track.Has(to) {
		return box, false
	}
	was, is, moved := track.Boxes[from], track.Boxes[to], s.inPixels(&box)
	for edge := range moved {
		moved[edge] = is[edge] + (moved[edge]-was[edge])*is.Height()/was.Height()
	}
	shares := s.inShares(moved)
	for edge, share := range shares {
		box.Corners[edge] = float32(share)
	}
	box.Scores = slices.Clone(box.Scores)
	return box, shares.Area() > 0
}

// longestTTC is in seconds. Nothing keeps its speed for longer.
const longestTTC = 30

// Measure gives each frame the car's speed, and each box its distance and its time to contact, where they can be known.
func (s *Scene) Measure(frames []wire.Frame) {
	if s.ego.known && s.ego.speedError < max(1, 0.4*s.ego.speed) {
		for i := range frames {
			frames[i].Speed = float32(s.ego.speed)
		}
	}
	for _, frame := range frames {
		for i := range frame.Seen.Boxes {
			box := &frame.Seen.Boxes[i]
			if distance, known := kinds[box.Agent()].depth(s.inPixels(box), s.lens); known {
				box.Distance = float32(distance)
			}
		}
	}
	s.each(frames, func(frame int, box *wire.Box, a *agent) {
		if _, known := a.depth(s.lens); !known || !a.track.Has(frame) {
			box.Distance = 0
			return
		}
		// A track is steadier than the boxes, and is not cut by the picture's edge.
		distance := a.kind.height * s.lens.focalY / a.track.Boxes[frame].Height()
		box.Distance = float32(distance)
		closing, deviation := a.motion.closingSpeed(a.kind, s.ego)
		if a.measured && closing > max(0.3, 1.5*deviation, distance/longestTTC) {
			box.TTC = float32(distance / closing)
		}
	})
}

// Pace gives each box the speed at which it crosses the picture, which tells apart agents that meet.
func (s *Scene) Pace(frames []wire.Frame) {
	s.each(frames, func(_ int, box *wire.Box, a *agent) {
		if first, last := a.track.First, a.track.Last; first < last {
			from, to := a.track.Boxes[first], a.track.Boxes[last]
			pixels := (to.Left() + to.Right() - from.Left() - from.Right()) / 2
			box.Pace = float32(pixels / s.lens.width / (s.offsets[last] - s.offsets[first]))
		}
	})
}

// Score gives each frame the car's own action, and each box the Labels of the camera.
func (s *Scene) Score(frames []wire.Frame) {
	for i := range frames {
		if s.ego.known {
			frames[i].Seen.Ego = s.ego.scores()
		}
	}
	labels := Labels(s.camera, s.road != nil)
	s.each(frames, func(frame int, box *wire.Box, a *agent) {
		if !a.measured {
			return
		}
		onRoad := 0.5
		if s.road != nil {
			onRoad = s.road.Under(s.inShares(a.track.Boxes[min(max(len(frames)/2, a.track.First), a.track.Last)]))
		}
		likelihoods := s.likelihoods(a, s.offsets[frame]-s.offsets[a.key], onRoad)
		for _, label := range labels {
			if p := likelihoods[label]; !math.IsNaN(p) {
				// The agent's score caps the others, or a weak box would stop being background.
				box.Scores[label] = min(float32(max(p, 0)), box.Scores[box.Agent()])
			}
		}
	})
}
