package scene

import (
	"math"
	"slices"

	"roadstream/internal/clip/wire"
	"roadstream/internal/perception/scene/flow"
)

// Report gives each frame its View, and each box its Sighting.
func (s *Scene) Report(frames []wire.Frame) {
	view := s.view(len(frames))
	for frame := range frames {
		view := view
		if frame < len(s.ego.turns) && s.ego.followed[frame] {
			seconds := s.offsets[frame+1] - s.offsets[frame]
			view.Pitch = wire.Measured(s.ego.turns[frame].pitch/seconds, flowNoise/seconds)
		}
		frames[frame].View = &view
		for i, b := range s.boxesOf[frame] {
			frames[frame].Seen.Boxes[i].Sighting = s.sighting(b, frame, len(frames)/2)
		}
	}
}

// Threatens reports whether an agent is near, and may reach the car within about two seconds. Optical flow
// cannot follow such an agent for long.
func (s *Scene) Threatens() bool {
	const (
		likely  = 0.3  // agentness
		near    = 0.14 // of the picture's height
		soon    = 0.5  // growth, a second
		closely = 1.5  // metres between its middle and the camera, as it passes
	)
	return s.camera.Mount == wire.Forward && slices.ContainsFunc(s.agents, func(a *agent) bool {
		least := near
		if a.kind.FourWheeled() { // flow holds on to something so rigid for longer
			least = veryNear
		}
		if a.kind.Height == 0 || a.agentness < likely || a.box().Height() < least*s.lens.height {
			return false
		}
		depth, _ := a.depth(s.lens)
		aside, closing := (s.lens.foot(a.box()).x-s.ego.heading.x)*depth, s.ego.speed
		passes := aside
		if a.measured {
			closing = a.motion.closing
			if a.kind.OnFoot {
				closing = max(closing, s.ego.speed)
			}
			passes += a.motion.Rightwards * depth / closing
		}
		return closing > soon*depth && (min(math.Abs(aside), math.Abs(passes)) < closely || aside*passes < 0)
	})
}

func (s *Scene) view(frames int) wire.View {
	e := &s.ego
	v := wire.View{
		Share: 1 / float32(frames), Width: float32(s.lens.width / s.lens.focalX), Height: float32(s.lens.height / s.lens.focalY),
		Followed: e.known, Ground: float32(s.lowestRoad()),
	}
	if !e.known {
		return v
	}
	// Only a car that drives on shows where it is heading, and less well while it turns.
	deviation := 0.008 + 0.1/(1+square(e.parallax/(2*stoppedParallax))) + 0.1*math.Abs(e.yawRate)
	v.Heading, v.Horizon = wire.Measured(e.heading.x, 2*deviation), wire.Measured(e.heading.y, deviation)
	v.Speed, v.Advance = wire.Measured(e.speed, e.speedError), e.advance
	v.YawRate, v.Parallax = float32(e.yawRate), float32(e.parallax)
	return v
}

// lowestRoad is the direction at which the bonnet or the picture's edge hides the road ahead.
func (s *Scene) lowestRoad() float64 {
	const step = 0.01
	for y := 1 - step; s.road != nil && y > 0.5; y -= step {
		if s.road.At(0.4, y)+s.road.At(0.5, y)+s.road.At(0.6, y) > 1.5 {
			return s.lens.ray(flow.Point{Y: (y + step) * s.lens.height}).y
		}
	}
	return 0
}

const lineError = 0.15 // of an agent's height

// sighting is nil for a box that says nothing of distance. Middle is the frame in which the road was found.
func (s *Scene) sighting(b followed, frame, middle int) *wire.Sighting {
	if b.whole.Width() < 1 || b.whole.Height() < 1 {
		return nil
	}
	from, to := s.lens.ray(flow.Point{X: b.whole[0], Y: b.whole[1]}), s.lens.ray(flow.Point{X: b.whole[2], Y: b.whole[3]})
	seen := &wire.Sighting{Box: [4]float32{float32(from.x), float32(from.y), float32(to.x), float32(to.y)}, OnRoad: 0.5}
	seen.Share = 1 / float32(b.frames)
	seen.CutHeight, seen.CutWidth = s.lens.cut(b.detected)
	if b.agent == nil || !b.measured {
		return seen
	}
	nearest := func(picture int) int { return min(max(picture, b.track.First), b.track.Last) }
	if s.road != nil {
		box := b.track.Boxes[nearest(middle)]
		seen.OnRoad = float32(min(s.road.Under(s.inShares(box)), 1))
		left, right := s.lane.At(box.Bottom())
		inHeights := func(column float64) wire.Measure {
			return wire.Measured((column-(box.Left()+box.Right())/2)/s.lens.focalX/(box.Height()/s.lens.focalY), lineError)
		}
		seen.Left, seen.Right = inHeights(left), inHeights(right)
	}
	m := b.motion
	depth := b.kind.Height * s.lens.focalY / b.track.Boxes[nearest(frame)].Height()
	bearing := (from.x+to.x)/2 - s.ego.heading.x
	seen.Growth = wire.Measured(m.closing/depth, m.ClosingError/depth)
	seen.Sweep = wire.Measured((m.Rightwards+m.closing*bearing)/depth, m.SweepError/depth)
	return seen
}
