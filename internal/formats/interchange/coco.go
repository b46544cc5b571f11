package interchange

import (
	"cmp"
	"encoding/json"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"strings"

	"roadstream/event"
	"roadstream/internal/logic/labelset"
	"roadstream/internal/perception/model/roaduser"
	"roadstream/internal/support/textfile"
)

var (
	isJSON = regexp.MustCompile(`\A(\[\s*[{\]]|\{\s*")`)
	digits = regexp.MustCompile(`\d+`)
)

type cocoResult struct {
	Image    json.RawMessage `json:"image_id"`
	Video    json.RawMessage `json:"video_id"`
	Category *int            `json:"category_id"`
	Box      []*float64      `json:"bbox"`
	Score    *float64        `json:"score"`
}

// cocoFile is the form of COCO's annotations, in which some tools save results too.
type cocoFile struct {
	Results []cocoResult `json:"annotations"`
	Images  []struct {
		ID   json.RawMessage `json:"id"`
		Name string          `json:"file_name"`
	} `json:"images"`
	Categories []struct {
		ID   int    `json:"id"`
		Name string `json:"name"`
	} `json:"categories"`
}

func (r Reading) parseCOCO(text string) (found []detection, scored labelset.Mask, err error) {
	var file cocoFile
	var into any = &file
	if strings.HasPrefix(strings.TrimSpace(text), "[") {
		into = &file.Results
	}
	if err := textfile.DecodeJSON([]byte(text), into); err != nil {
		return nil, 0, err
	}
	classes := r.classesOf(file)
	for _, class := range classes {
		if class != roaduser.Other {
			scored |= 1 << class.Agent()
		}
	}
	frames, err := file.frames()
	if err != nil {
		return nil, 0, err
	}
	for i, result := range file.Results {
		d, err := result.detection(frames[i])
		if err != nil {
			return nil, 0, fmt.Errorf("result %d: %w", i+1, err)
		}
		class, named := classes[*result.Category]
		switch {
		case string(result.Video) != string(file.Results[0].Video):
			return nil, 0, fmt.Errorf("result %d has another video_id than the first; give each video a file of its own", i+1)
		case !named:
			return nil, 0, fmt.Errorf("result %d: category %d has no name; give the names with --classes", i+1, *result.Category)
		case class != roaduser.Other:
			d.agent = class.Agent()
			found = append(found, d)
		}
	}
	if others := len(file.Results) - len(found); others > 0 {
		slog.Info("leaving out the results that are no road users", "results", others, "of", len(file.Results))
	}
	return found, scored, nil
}

// classesOf maps each category's id. Ids count from 1, unless a result shows that they count from 0.
func (r Reading) classesOf(file cocoFile) map[int]roaduser.Class {
	fromZero := slices.ContainsFunc(file.Results, func(c cocoResult) bool { return c.Category != nil && *c.Category == 0 })
	names, first := r.Classes, 1
	var ids []int
	switch {
	case names != nil && fromZero:
		first = 0
	case names != nil:
	case file.Categories != nil:
		for _, category := range file.Categories {
			names, ids = append(names, category.Name), append(ids, category.ID)
		}
	case fromZero:
		slog.Warn("COCO has no category 0, so these are taken to be its 80 classes, counted from 0 as YOLO does; " +
			"--classes names others")
		names, first = slices.DeleteFunc(slices.Clone(roaduser.COCO), func(name string) bool { return name == "" }), 0
	default:
		names = roaduser.COCO[1:]
	}
	classes := map[int]roaduser.Class{}
	for i, class := range roaduser.Classes(names) {
		if ids != nil {
			classes[ids[i]] = class
		} else {
			classes[first+i] = class
		}
	}
	return classes
}

// frames returns each result's frame: the one number in which the images' names, or else their ids, differ.
func (f cocoFile) frames() ([]string, error) {
	names := map[string]string{}
	for _, image := range f.Images {
		names[string(image.ID)] = image.Name
	}
	var first string
	numbers, varies := make([][]string, len(f.Results)), -1
	for i, result := range f.Results {
		name := cmp.Or(names[string(result.Image)], strings.TrimSuffix(strings.Trim(string(result.Image), `"`), ".0"))
		first, numbers[i] = cmp.Or(first, name), digits.FindAllString(name, -1)
		if numbers[i] == nil {
			return nil, fmt.Errorf("result %d: want an image_id with the frame's number", i+1)
		}
		alike := digits.ReplaceAllString(name, "0") == digits.ReplaceAllString(first, "0")
		for k := 0; alike && k < len(numbers[i]); k++ {
			if numbers[i][k] != numbers[0][k] {
				alike, varies = varies < 0 || varies == k, k
			}
		}
		if !alike {
			return nil, fmt.Errorf("result %d: the images %.60q and %.60q differ in more than a frame's number; "+
				"give each video a file of its own", i+1, first, name)
		}
	}
	frames := make([]string, len(numbers))
	for i, some := range numbers {
		frames[i] = some[(varies+len(some))%len(some)] // the last, if none varies
	}
	return frames, nil
}

func (c cocoResult) detection(number string) (d detection, err error) {
	if c.Category == nil || len(c.Box) != len(d.box) || slices.Contains(c.Box, nil) {
		return d, fmt.Errorf("want a category_id, and a bbox of %d numbers", len(d.box))
	}
	frame, whole := textfile.WholeNumber(number)
	if !whole {
		return d, fmt.Errorf("%.40s is too large for a frame's number", number)
	}
	d = detection{frame: frame, box: [4]float64{*c.Box[0], *c.Box[1], *c.Box[2], *c.Box[3]}, score: 1}
	if c.Score != nil {
		d.score = *c.Score
	}
	return d, d.check()
}

var categoryOf = map[string]string{
	"Ped": "person", "Cyc": "bicycle", "Car": "car", "Mobike": "motorcycle", "Bus": "bus",
	"MedVeh": "truck", "LarVeh": "truck", "EmVeh": "truck", "TL": "traffic light", "OthTL": "traffic light",
}

func appendCOCO(record []byte, frame int, o *event.Object, box [4]float64) ([]byte, error) {
	result, err := json.Marshal(struct {
		Image    int        `json:"image_id"`
		Category int        `json:"category_id"`
		Box      [4]float64 `json:"bbox"`
		Score    float64    `json:"score"`
		Track    int        `json:"track_id"`
		event.Labels
	}{frame, slices.Index(roaduser.COCO, categoryOf[o.Agent]), box, o.Score, o.Tube, o.Labels})
	return append(record, result...), err
}
