package road

import (
	"reflect"
	"strings"
	"testing"

	"roadstream/rules"
)

const sampleTubes = `{"loc": {"v": [{"label_id": 1, "score": 0.5, "frames": [2, 4], "boxes": [[1, 2, 3, 4], [5, 6, 7, 8]]}], "w": []},
	"triplet": {"v": [{"label_id": 0, "score": 1, "frames": [9], "boxes": [[0, 0, 9, 9]]}]}}`

var withComposites = &Annotations{Vocabulary: rules.ROAD(), Duplexes: []string{"Ped-Stop", "Car-Stop"}, Triplets: []string{"Ped-Stop-Pav"}}

func TestLoadTubes(t *testing.T) {
	got, err := withComposites.LoadTubes(save(t, "\ufeff"+strings.ReplaceAll(sampleTubes, "\n", "\r\n")+"\r\n"))
	want := map[string][]ScoredTube{"v": {
		{30, 0.5, []int{2, 4}, [][4]float32{{1, 2, 3, 4}, {5, 6, 7, 8}}},
		{43, 1, []int{9}, [][4]float32{{0, 0, 9, 9}}},
	}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestBadTubes(t *testing.T) {
	edit := func(old, with string) string { return strings.Replace(sampleTubes, old, with, 1) }
	for content, want := range map[string]string{
		sampleTubes[:40]:            "loc: v: tube 1: the file ends too soon",
		sampleTubes + sampleTubes:   "text follows",
		edit(`"loc"`, `"place"`):    "place: unknown group",
		edit(`[]}`, `{}}`):          "loc: w: want a list",
		edit(`_id": 1`, `_id": 12`): "loc: v: tube 1: unknown label: label_id is 12",
		edit(`"score"`, `"rank"`):   "loc: v: tube 1: want a label_id, a score",
		edit("0.5", "NaN"):          "loc: v: tube 1: this is not JSON: 'N' is out of place; JSON has no NaN",
		edit("[2, 4]", "[2, 4,]"):   "spare comma",
		"// mine\n" + sampleTubes:   "JSON has no comments",
		edit("0.5", "1.5"):          "loc: v: tube 1: the score is 1.5",
		edit("[2, 4]", "[2]"):       "2 boxes for 1 frames",
		edit("[2, 4]", "[4, 2]"):    "frame 2 is out of place",
		edit("[0, 0, 9, 9]", "[0]"): "triplet: v: tube 1: the box of frame 9",
	} {
		if _, err := withComposites.LoadTubes(save(t, content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
