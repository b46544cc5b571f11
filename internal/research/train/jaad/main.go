// Command jaad turns JAAD's pedestrians, as gzipped CSV on standard input, into ROAD's annotations on
// standard output, for `roadstream train`. JAAD is by Rasouli, Kotseruba and Tsotsos.
package main

import (
	"compress/gzip"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"slices"
	"strconv"
	"strings"
)

const header = "video,width,height,frame,track,x1,y1,x2,y2,walking,crossing,ego"

// Actions are numbered as in this list.
var actions = []string{"Stop", "XingFmLft", "XingFmRht"}

// filmed are the videos whose footage checks the whole pipeline, so they are never trained on.
var filmed = []int{12, 53, 67, 69, 162, 263}

type row struct {
	video, track         string
	width, height, frame int
	box                  [4]float64
	walking, crossing    bool
}

func main() {
	rows, err := read(os.Stdin)
	if err == nil {
		err = json.NewEncoder(os.Stdout).Encode(annotate(rows))
	}
	if err != nil {
		log.Fatal(err)
	}
}

func read(compressed io.Reader) (rows []row, err error) {
	text, err := gzip.NewReader(compressed)
	if err != nil {
		return nil, err
	}
	records, err := csv.NewReader(text).ReadAll()
	if err != nil {
		return nil, err
	}
	if len(records) == 0 || strings.Join(records[0], ",") != header {
		return nil, fmt.Errorf("want the header %s", header)
	}
	for i, f := range records[1:] {
		r := row{video: f[0], track: f[4], walking: f[9] == "1", crossing: f[10] == "1"}
		numbers := strings.Join(slices.Concat(f[1:4], f[5:9]), " ")
		if _, err := fmt.Sscan(numbers, &r.width, &r.height, &r.frame, &r.box[0], &r.box[1], &r.box[2], &r.box[3]); err != nil {
			return nil, fmt.Errorf("line %d: %w", i+2, err)
		}
		for k := range r.box {
			r.box[k] /= float64([]int{r.width, r.height}[k%2])
		}
		rows = append(rows, r)
	}
	return rows, nil
}

type object = map[string]any

// annotate splits by a video's number, and adds a mirror image of each that is learned from, so that left and right get the same threshold.
func annotate(rows []row) object {
	// JAAD does not say which way someone crosses. It is the way that their box moves while they do.
	first, moved := map[string]float64{}, map[string]float64{}
	for _, r := range rows {
		if key, x := r.video+r.track, r.box[0]+r.box[2]; r.crossing {
			if _, began := first[key]; !began {
				first[key] = x
			}
			moved[key] = x - first[key]
		}
	}
	videos := map[string]object{}
	add := func(name, split string, r row, rightwards bool) {
		if videos[name] == nil {
			videos[name] = object{"split_ids": []string{split}, "frames": map[int]object{}}
		}
		frames := videos[name]["frames"].(map[int]object)
		if frames[r.frame] == nil {
			frames[r.frame] = object{"annotated": 1, "width": r.width, "height": r.height, "annos": object{}}
		}
		ids := []int{}
		switch {
		case !r.walking:
			ids = []int{0}
		case r.crossing && rightwards:
			ids = []int{1}
		case r.crossing:
			ids = []int{2}
		}
		frames[r.frame]["annos"].(object)[r.track] = object{"box": r.box, "agent_ids": []int{0}, "action_ids": ids, "tube_uid": r.track}
	}
	for _, r := range rows {
		number, _ := strconv.Atoi(strings.TrimPrefix(r.video, "video_"))
		split, rightwards := []string{"test", "val", "train", "train", "train"}[number/5%5], moved[r.video+r.track] > 0
		if slices.Contains(filmed, number) {
			split = "test"
		}
		if add(r.video, split, r, rightwards); split != "test" {
			r.box[0], r.box[2] = 1-r.box[2], 1-r.box[0]
			add(r.video+"_mirrored", split, r, !rightwards)
		}
	}
	return object{"all_agent_labels": []string{"Ped"}, "all_action_labels": actions, "db": videos}
}
