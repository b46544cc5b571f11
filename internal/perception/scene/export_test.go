package scene

import (
	"roadstream/internal/clip/geom"
	"roadstream/internal/clip/wire"
	"roadstream/internal/perception/scene/flow"
)

// ReportTruth reports on a clip's key frame, given each of its boxes' true tracks in place of optical flow.
// A track has no area in a picture that lacks it.
func ReportTruth(frames []wire.Frame, key int, tracks [][wire.ClipLength]geom.Box[float64], camera wire.Camera, width, height int, speed, yawRate float64) {
	s := &Scene{
		lens: newLens(camera, width, height), boxesOf: make([][]followed, len(frames)),
		ego: egomotion{known: true, speed: speed, speedError: 0.05 * speed, yawRate: yawRate, parallax: speed / usualDepth},
	}
	for i := range wire.ClipLength {
		s.offsets = append(s.offsets, frames[0].At.Offset+float64(i)*(frames[1].At.Offset-frames[0].At.Offset))
		s.ego.turns, s.ego.followed = append(s.ego.turns, rotation{yaw: yawRate * (frames[1].At.Offset - frames[0].At.Offset)}), append(s.ego.followed, false)
	}
	for i, boxes := range tracks {
		a := &agent{kind: KindOf(frames[key].Seen.Boxes[i].Agent()), key: key, track: flow.Track{Span: flow.Span{First: key, Last: key}}}
		for k, box := range boxes {
			a.track.Boxes[k] = box.Scaled(s.lens.width, s.lens.height)
		}
		whole := func(k int) bool {
			if k < 0 || k >= len(boxes) {
				return false
			}
			height, width := s.lens.cut(a.track.Boxes[k])
			return boxes[k].Area() > 0 && !height && !width
		}
		for whole(key) && whole(a.track.First-1) {
			a.track.First--
		}
		for whole(key) && whole(a.track.Last+1) {
			a.track.Last++
		}
		a.motion, a.measured = a.measure(s.ego, s.offsets, s.lens)
		s.boxesOf[key] = append(s.boxesOf[key], followed{a, a.box(), a.box(), len(frames)})
	}
	s.Report(frames)
}
