package scene_test

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"os"
	"slices"
	"testing"

	"roadstream/internal/clip/geom"
	"roadstream/internal/clip/wire"
	"roadstream/internal/logic/labelset"
	"roadstream/internal/perception/estimate"
	"roadstream/internal/perception/scene"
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
	tallies := map[string]*rig.Tally{"Stop": {}, "MovAway": {}, "MovTow": {}, "XingFmLft": {}, "XingFmRht": {}, "VehLane": {}}
	for _, video := range annotations.DB {
		var estimator estimate.Estimator
		tubes := map[string]int{}
		for first := 1; slices.Contains(video.Splits, "boxes") && first+wire.ClipLength <= len(video.Frames); first++ {
			frame, truths := reported(video.Frames, first)
			estimator.Step(frame, kittiCamera)
			for i, truth := range truths {
				box := &frame.Seen.Boxes[i]
				tubes[truth.Tube] = cmp.Or(tubes[truth.Tube], len(tubes)+1)
				if box.Sighting != nil {
					box.Sighting.OnRoad = 1
				}
				if !estimator.Revise(tubes[truth.Tube], box, estimate.Labels(kittiCamera, true)) {
					continue
				}
				for name, tally := range tallies {
					const firstAction = 10
					if label := labelset.MustIndex(name); name == "VehLane" && truth.LaneKnown {
						tally.Add(slices.Contains(truth.Locations, 0), box.Scores[label] > 0.5)
					} else if name != "VehLane" && len(truth.Actions) > 0 {
						tally.Add(slices.Contains(truth.Actions, label-firstAction), box.Scores[label] > 0.5)
					}
				}
			}
		}
	}
	for name, tally := range tallies {
		t.Logf("%s: %v", name, tally)
	}
	for _, name := range []string{"Stop", "MovAway", "MovTow"} {
		if f1 := tallies[name].F1(); !(f1 >= 0.85) {
			t.Errorf("%s has F1 %.2f, and should have 0.85", name, f1)
		}
	}
}

var kittiCamera = wire.Camera{FOV: 81}

// reported returns the key frame of the clip that begins at first, and the truth of each of its boxes.
func reported(video map[int]kittiFrame, first int) (*wire.Frame, []kittiBox) {
	const key, fps = 3, 10.0
	frames, keyFrame := make([]wire.Frame, 6), video[first+key]
	for i := range frames {
		frames[i].At.Offset = float64(first+i) / fps
	}
	var truths []kittiBox
	var tracks [][wire.ClipLength]geom.Box[float64]
	for _, name := range slices.Sorted(maps.Keys(keyFrame.Annos)) {
		truth := keyFrame.Annos[name]
		box := wire.Box{Agentness: 1, Scores: slices.Repeat([]float32{float32(math.NaN())}, rules.NumLabels)}
		box.Scores[truth.Agents[0]] = 1
		var track [wire.ClipLength]geom.Box[float64]
		for i := range track {
			for _, other := range video[first+i].Annos {
				if other.Tube == truth.Tube {
					track[i] = other.Box
				}
			}
		}
		frames[key].Seen.Boxes, truths, tracks = append(frames[key].Seen.Boxes, box), append(truths, truth), append(tracks, track)
	}
	scene.ReportTruth(frames, key, tracks, kittiCamera, keyFrame.Width, keyFrame.Height, keyFrame.Speed, keyFrame.YawRate*math.Pi/180)
	return &frames[key], truths
}
