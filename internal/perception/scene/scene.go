// Package scene measures in one clip what a single-frame detector cannot see: how the car moves, and how
// each agent grows and sweeps across the view. It keeps nothing from clip to clip: package estimate does that.
//
// scene.go follows the boxes by optical flow. egomotion.go and speed.go read the car's own motion from
// the background, motion.go takes that away from each agent's, and report.go writes it all into the frames.
package scene

import (
	"bytes"
	"cmp"
	"slices"

	"roadstream/internal/clip/geom"
	"roadstream/internal/clip/wire"
	"roadstream/internal/media/picture"
	"roadstream/internal/perception/scene/flow"
	"roadstream/internal/perception/scene/paint"
)

// Road is where the roadway is at about the middle of a clip. Places are shares of its width and height.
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
	lane    paint.Lane
	agents  []*agent
	boxesOf [][]followed // for each frame, each of its boxes
}

// followed is one frame's box of an agent.
type followed struct {
	*agent // nil if the box was too weak to follow
	// whole is in pixels, and may reach out of the picture. Detected is the box that it was carried from.
	whole, detected geom.Box[float64]
	frames          int // that share the detection
}

// agent is a detected box, followed through the clip.
type agent struct {
	kind      Kind
	agentness float32
	key       int // the picture that it was detected in
	track     flow.Track
	motion    Motion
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

// Measure reports on a clip that has boxes in every frame. With nothing to carry, its many weak boxes
// are not worth following.
func Measure(clip *wire.Clip, pictures []picture.RGB) {
	const weakest = 0.3
	s := observe(clip, pictures, nil, weakest)
	for frame, boxes := range s.boxesOf {
		for i, b := range boxes {
			if b.agent != nil && b.track.Has(frame) { // a track is steadier than the boxes
				boxes[i].whole, boxes[i].detected = b.track.Boxes[frame], b.box()
			}
		}
	}
	s.Report(clip.Frames)
}

func observe(clip *wire.Clip, pictures []picture.RGB, road Road, minAgentness float32) *Scene {
	s := &Scene{camera: clip.Camera, lens: newLens(clip.Camera, pictures[0].Width, pictures[0].Height), offsets: clip.Offsets(), road: road}
	s.offsets = s.offsets[:min(len(s.offsets), len(pictures))]
	grays := make([]flow.Gray, len(s.offsets))
	for i := range grays {
		if i > 0 && bytes.Equal(pictures[i].Pix, pictures[i-1].Pix) {
			grays[i] = grays[i-1]
		} else {
			grays[i] = flow.ToGray(pictures[i])
		}
	}
	s.follow(clip.Frames, grays, minAgentness)
	s.findEgomotion(grays, len(clip.Frames)/2)
	s.findLane(pictures[:len(grays)], len(clip.Frames)/2)
	for _, a := range s.agents {
		a.motion, a.measured = a.measure(s.ego, s.offsets, s.lens)
		if a.measured && a.kind.OnFoot {
			a.steady(s.ego, s.offsets, s.lens)
		}
	}
	return s
}

// follow starts from the middle frame. A box of another frame is followed only if no track leads to it.
func (s *Scene) follow(frames []wire.Frame, pictures []flow.Gray, minAgentness float32) {
	s.boxesOf = make([][]followed, len(frames))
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
			box, k := s.inPixels(detected), KindOf(detected.Agent())
			a := s.agentAt(key, box, k)
			if a == nil && detected.Agentness >= minAgentness && box.Area() > 0 {
				a = &agent{kind: k, agentness: detected.Agentness, key: key}
				added, boxes = append(added, a), append(boxes, box)
			}
			s.boxesOf[key] = append(s.boxesOf[key], followed{a, box, box, len(frames)})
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

func (s *Scene) agentAt(picture int, box geom.Box[float64], k Kind) (best *agent) {
	most := 0.5
	for _, a := range s.agents {
		if overlap := a.track.Boxes[picture].IoU(box); a.kind == k && overlap > most {
			best, most = a, overlap
		}
	}
	return best
}

func (s *Scene) findEgomotion(pictures []flow.Gray, key int) {
	s.ego = egomotion{turns: make([]rotation, len(pictures)-1), followed: make([]bool, len(pictures)-1), speedError: 2 * unknownSpeed}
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
	s.ego.traffic = s.camera.Traffic
	s.ego.estimateSpeed(pictures, s.offsets, s.lens, cameraHeight(s.agents, s.lens, s.ego.heading.y), func(p flow.Point) bool {
		return (s.road == nil || s.road.At(p.X/s.lens.width, p.Y/s.lens.height) > 0.5) && !s.onAgent(p, key)
	})
	s.ego.refineSpeed(s.agents, s.offsets, s.lens)
}

func (s *Scene) findLane(pictures []picture.RGB, key int) {
	if s.road == nil {
		return
	}
	heading := s.lens.point(s.ego.heading)
	s.lane = paint.Find(pictures, key, paint.View{Horizon: heading.Y, Heading: heading.X, IsRoad: func(x, y float64) bool {
		const likely = 0.35 // less than a half, as a line is often at the road's very edge
		return s.road.At(x/s.lens.width, y/s.lens.height) > likely && !s.onAgent(flow.Point{X: x, Y: y}, key)
	}})
}

func (s *Scene) onAgent(p flow.Point, picture int) bool {
	return slices.ContainsFunc(s.agents, func(a *agent) bool {
		box := &a.track.Boxes[picture]
		margin := 0.1 * (box[3] - box[1]) // which takes in its shadow
		return a.agentness > 0.3 && p.X > box[0]-margin && p.X < box[2]+margin && p.Y > box[1]-margin && p.Y < box[3]+margin
	})
}

// veryNear is a box's share of the picture's height.
const veryNear = 0.3

// Carry gives the other frames of a group the boxes of its key frame, moved as their agents moved.
func (s *Scene) Carry(frames []wire.Frame, key int, group []int) {
	for i, b := range s.boxesOf[key] {
		if b.agent == nil {
			continue
		}
		detected, last := &frames[key].Seen.Boxes[i], key
		detected.Pace, s.boxesOf[key][i].frames = s.pace(b.track), len(group)
		for _, to := range slices.Backward(group) {
			whole := b.detected
			switch {
			case to == key:
				continue
			case b.track.Has(to):
				whole = carried(b.detected, b.track.Boxes[key], b.track.Boxes[to])
			// Flow loses an agent that is about to be hit, which must last long enough to start a tube.
			case max(to-key, key-to) > 1 || whole.Height() < veryNear*s.lens.height:
				continue
			}
			inView := s.inShares(whole)
			if !(inView.Area() > 0) {
				continue
			}
			last = max(last, to)
			box := *detected
			for edge, share := range inView {
				box.Corners[edge] = float32(share)
			}
			box.Scores, box.Remaining = slices.Clone(box.Scores), float32(s.offsets[last]-s.offsets[to])
			frames[to].Seen.Boxes = append(frames[to].Seen.Boxes, box)
			s.boxesOf[to] = append(s.boxesOf[to], followed{b.agent, whole, b.detected, len(group)})
		}
		detected.Remaining = float32(s.offsets[last] - s.offsets[key])
	}
}

// carried moves and scales a box as another went from was to is.
func carried(box, was, is geom.Box[float64]) geom.Box[float64] {
	for edge := range box {
		box[edge] = is[edge] + (box[edge]-was[edge])*is.Height()/was.Height()
	}
	return box
}

// pace is the speed at which a box crosses the picture, which tells apart agents that meet.
func (s *Scene) pace(track flow.Track) float32 {
	if track.First == track.Last {
		return 0
	}
	from, to := track.Boxes[track.First], track.Boxes[track.Last]
	pixels := (to.Left() + to.Right() - from.Left() - from.Right()) / 2
	return float32(pixels / s.lens.width / (s.offsets[track.Last] - s.offsets[track.First]))
}
