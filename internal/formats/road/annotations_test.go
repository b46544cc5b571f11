package road

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"roadstream/rules"
)

// The lists follow the videos, and hold names that are not in use.
const sample = `{"db": {"v": {
	"agent_tubes": {"t": {"label_id": 2, "annos": {"10": "b", "2": "a"}}, "u": {"label_id": 1, "annos": {"2": "a"}}},
	"duplex_tubes": {"x": {"label_id": 1, "annos": {"2": "a"}}, "y": {"label_id": 0, "annos": {"2": "a"}}},
	"av_action_tubes": {"x": [1]}, "split_ids": ["all", "val_1"], "numf": 12,
	"frames": {
		"10": {"annotated": 1, "annos": {"b": {"box": [0, 0, 0.5, 0.5], "agent_ids": [1], "tube_uid": "t"}}},
		"2": {"annotated": 1, "width": 1280, "annos": {"a":
			{"box": [-0.01, 0.2, 1.01, 0.4], "agent_ids": [2], "action_ids": [0, 1], "loc_ids": [0], "tube_uid": "t"}}},
		"3": {"annotated": 0}, "4": {"annotated": 1}}}},
	"all_agent_labels": ["Ped", "SmalVeh", "Bus"], "all_action_labels": ["Rev", "Xing"], "all_loc_labels": ["xing"],
	"duplex_labels": ["Bus-Stop"], "all_duplex_labels": ["Bus-Rev", "Bus-Stop"], "label_types": ["agent"]}`

func TestLoadAnnotations(t *testing.T) {
	a, err := LoadAnnotations(save(t, "\ufeff"+strings.ReplaceAll(sample, "\n", "\r\n")))
	if err != nil {
		t.Fatal(err)
	}
	bus, _ := rules.Index("Bus")
	first, second := [4]float64{0, 0.2, 1, 0.4}, [4]float64{0, 0, 0.5, 0.5}
	got := a.Videos[0].Frames[0].Boxes[0]
	if labels := got.Labels().Set().String(); labels != "{Bus Xing xing}" {
		t.Errorf("got labels %s", labels)
	}
	want := &Annotations{Vocabulary: rules.ROAD(), Duplexes: []string{"Bus-Stop"}, Videos: []*Video{{
		Name: "v", Splits: []string{"all", "val_1"}, NumFrames: 12,
		Frames: []Frame{{2, []Box{{first, "t", got.labels}}}, {4, []Box{}}, {10, []Box{{second, "t", new(rules.Set)}}}},
		Tubes:  []Tube{{"t", bus, []int{2, 10}, [][4]float64{first, second}}, {"x", rules.NumLabels, []int{2}, [][4]float64{first}}},
	}}}
	if !reflect.DeepEqual(a, want) {
		t.Errorf("got  %+v\nwant %+v", a.Videos[0], want.Videos[0])
	}
	if videos, err := a.Split("val_1"); err != nil || len(videos) != 1 {
		t.Errorf("val_1: got %v, %v", videos, err)
	}
	if _, err := a.Split("val_3"); err == nil || !strings.Contains(err.Error(), "have all, val_1") {
		t.Errorf("val_3: got %v", err)
	}
}

func TestBadAnnotations(t *testing.T) {
	edit := func(old, with string) string { return strings.Replace(sample, old, with, 1) }
	for content, want := range map[string]string{
		"":                               "ends too soon",
		sample[:300]:                     "ends too soon",
		"[]":                             "want a JSON object",
		"{}":                             "no videos",
		edit("0.5, 0.5", "640, 480"):     "db: v: frames: 10: b: box is [0 0 640 480]",
		edit("0.5, 0.5", "0.5"):          "db: v: frames: 10: b: box is",
		edit(`_ids": [2]`, `_ids": [3]`): "db: v: frames: 2: a: agent id 3, but all_agent_labels has 3 names",
		edit(`"10": "b"`, `"10": "c"`):   `db: v: tube t: frame 10 has no box "c"`,
		edit(`"3":`, `"third":`):         "db: v: frames: third: want a frame number",
	} {
		if _, err := LoadAnnotations(save(t, content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}

	sparse := save(t, sample)
	if err := os.Truncate(sparse, maxAnnotationBytes+1); err != nil {
		t.Fatal(err)
	}
	if _, err := LoadAnnotations(sparse); err == nil || !strings.Contains(err.Error(), "4 GiB") {
		t.Errorf("got %v, want the limit", err)
	}
}
