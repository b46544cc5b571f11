package scene

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"testing"

	"roadstream/internal/clip/geom"
	"roadstream/internal/clip/wire"
	"roadstream/internal/perception/scene/flow"
	"roadstream/rules"
	"roadstream/test/rig"
)

type kittiFrame struct {
	Width, Height int
	Speed         float64
	YawRate       float64 `json:"yaw_rate"`
	Annos         map[string]kittiBox
}

type kittiBox struct {
	Box       geom.Box[float64]
	Tube      string `json:"tube_uid"`
	Agents    []int  `json:"agent_ids"`
	Actions   []int  `json:"action_ids"`
	Locations []int  `json:"loc_ids"`
	LaneKnown bool   `json:"lane_known"`
}

// TestTrueBoxesAndSpeedGiveActions leaves out the pictures, and so tests the geometry alone.
func TestTrueBoxesAndSpeedGiveActions(t *testing.T) {
	content, err := os.ReadFile(rig.Data(t, "traffic/road_trainval_v1.0.json"))
	rig.Must(t, err)
	var annotations struct {
		DB map[string]struct {
			Splits []string `json:"split_ids"`
			Frames map[int]kittiFrame
		}
	}
	rig.Must(t, json.Unmarshal(content, &annotations))
	const firstAction, key = 10, 3
	tallies := map[int]*rig.Tally{stop: {}, movAway: {}, movTow: {}, xingFmLft: {}, xingFmRht: {}, vehLane: {}}
	for _, video := range annotations.DB {
		for first := 1; slices.Contains(video.Splits, "boxes") && first+wire.ClipLength <= len(video.Frames); first++ {
			var frames []kittiFrame
			for i := range wire.ClipLength {
				frames = append(frames, video.Frames[first+i])
			}
			s := sceneOf(frames, key)
			for _, truth := range frames[key].Annos {
				a := followTruth(frames, key, truth, s.lens)
				a.motion, a.measured = a.measure(s.ego, s.offsets, s.lens)
				if !a.measured {
					continue
				}
				said := s.likelihoods(a, 0, 1)
				for label, tally := range tallies {
					if label == vehLane && truth.LaneKnown {
						tally.Add(slices.Contains(truth.Locations, 0), said[label] > 0.5)
					} else if label != vehLane && len(truth.Actions) > 0 {
						tally.Add(slices.Contains(truth.Actions, label-firstAction), said[label] > 0.5)
					}
				}
			}
		}
	}
	for label, tally := range tallies {
		t.Logf("%s: %v", rules.Name(label), tally)
	}
	for _, label := range []int{stop, movAway, movTow} {
		if f1 := tallies[label].F1(); !(f1 >= 0.85) {
			t.Errorf("%s has F1 %.2f, and should have 0.85", rules.Name(label), f1)
		}
	}
}

func sceneOf(frames []kittiFrame, key int) *Scene {
	const fov, step = 81, 0.1
	speed := frames[key].Speed
	s := &Scene{
		lens: newLens(wire.Camera{FOV: fov}, frames[key].Width, frames[key].Height),
		ego:  egomotion{known: true, speed: speed, speedError: 0.05 * speed, yawRate: frames[key].YawRate * math.Pi / 180},
	}
	for i, frame := range frames {
		s.offsets = append(s.offsets, float64(i)*step)
		s.ego.turns = append(s.ego.turns, rotation{yaw: frame.YawRate * math.Pi / 180 * step})
	}
	return s
}

// followTruth takes an agent's boxes for as long as they are in every frame, and whole.
func followTruth(frames []kittiFrame, key int, truth kittiBox, l lens) *agent {
	a := &agent{kind: kinds[truth.Agents[0]], key: key, track: flow.Track{Span: flow.Span{First: key, Last: key}}}
	for i, frame := range frames {
		for _, other := range frame.Annos {
			box := other.Box.Scaled(l.width, l.height)
			if height, width := l.cut(box); other.Tube == truth.Tube && !height && !width {
				a.track.Boxes[i] = box
			}
		}
	}
	whole := func(i int) bool { return i >= 0 && i < len(frames) && a.track.Boxes[i].Area() > 0 }
	for whole(key) && whole(a.track.First-1) {
		a.track.First--
	}
	for whole(key) && whole(a.track.Last+1) {
		a.track.Last++
	}
	return a
}
