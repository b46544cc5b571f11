package accuracy_test

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"testing"

	"roadstream/event"
	"roadstream/internal/clip/assign"
	"roadstream/internal/clip/geom"
	"roadstream/rules"
	"roadstream/test/rig"
)

const minIoU = 0.5

// video is ROAD's annotations of one, with the fields that these datasets add.
type video struct {
	name   string
	Splits []string `json:"split_ids"`
	Frames map[int]trueFrame
}

type trueFrame struct {
	Height  float64
	Annos   map[string]trueBox
	Ego     string  // JAAD's
	Speed   float64 // KITTI's, in metres a second
	YawRate float64 `json:"yaw_rate"` // KITTI's, in degrees a second, rightwards
}

type trueBox struct {
	Box       geom.Box[float64]
	Track     string `json:"tube_uid"`
	Agents    []int  `json:"agent_ids"`
	Actions   []int  `json:"action_ids"`
	Locations []int  `json:"loc_ids"`

	Crossing, Walking *bool // JAAD's, for some pedestrians

	LaneKnown bool    `json:"lane_known"` // KITTI's
	Distance  float64 // KITTI's, in metres

	Agent, Ground string // CamVid's
}

func (b trueBox) has(name string) bool {
	label, _ := rules.Index(name)
	group := rules.GroupOf(label)
	first, _ := rules.Index([]string{"Ped", "Red", "VehLane"}[group])
	return slices.Contains([][]int{b.Agents, b.Actions, b.Locations}[group], label-first)
}

func (f trueFrame) boxes() (boxes []trueBox) {
	for _, id := range slices.Sorted(maps.Keys(f.Annos)) {
		boxes = append(boxes, f.Annos[id])
	}
	return boxes
}

func readJSON[T any](t *testing.T, path string) (value T) {
	content, err := os.ReadFile(rig.Data(t, path))
	rig.Must(t, err)
	rig.Must(t, json.Unmarshal(content, &value))
	return value
}

// videosOf returns the wanted videos of a split, and their files.
func videosOf(t *testing.T, dataset, split string, wanted func(string) bool) (videos []video, paths []string) {
	all := readJSON[struct{ DB map[string]video }](t, dataset+"/road_trainval_v1.0.json").DB
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if v := all[name]; slices.Contains(v.Splits, split) && wanted(name) {
			v.name = name
			videos, paths = append(videos, v), append(paths, rig.Data(t, dataset+"/videos/"+name+".mp4"))
		}
	}
	return videos, paths
}

// pair is an agent that was found.
type pair struct {
	truth trueBox
	ours  event.Object
}

// match pairs boxes one to one, for the most overlap.
func match(truth []trueBox, ours []event.Object) (pairs []pair) {
	gain := make([]float64, len(truth)*len(ours))
	for i := range gain {
		if overlap := truth[i/len(ours)].Box.IoU(ours[i%len(ours)].Box); overlap >= minIoU {
			gain[i] = overlap
		}
	}
	for row, column := range new(assign.Solver).Best(gain, len(truth), len(ours)) {
		if column >= 0 {
			pairs = append(pairs, pair{truth[row], ours[column]})
		}
	}
	return pairs
}

func pedestrians(e *event.Event) []event.Object {
	return slices.DeleteFunc(slices.Clone(e.Objects), func(o event.Object) bool { return o.Agent != "Ped" })
}
