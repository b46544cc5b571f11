package interchange

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"roadstream/internal/support/textfile"
)

var (
	// isJSON also knows it after a comment or a title, so that the error is about those.
	isJSON = regexp.MustCompile(`(?m)(^|\*/)\s*(\[\s*([{\]/#]|$)|\{\s*(["'/#]|$))`)
	digits = regexp.MustCompile(`\d+`)
)

type cocoResult struct {
	Image    json.RawMessage `json:"image_id"`
	Video    json.RawMessage `json:"video_id"`
	Category *int            `json:"category_id"`
	Box      []*float64      `json:"bbox"`
	Score    *float64        `json:"score"`
	Agent    string          `json:"agent"` // in our own results
}

type cocoImage struct {
	ID     json.RawMessage `json:"id"`
	Name   string          `json:"file_name"`
	Width  json.RawMessage `json:"width"`
	Height json.RawMessage `json:"height"`
}

// size is 0 by 0 if the image does not give it.
func (c cocoImage) size() [2]int {
	width, _ := textfile.WholeNumber(string(c.Width))
	height, _ := textfile.WholeNumber(string(c.Height))
	if min(width, height) <= 0 {
		return [2]int{}
	}
	return [2]int{width, height}
}

// cocoFile is the form of COCO's annotations, in which some tools save results too.
type cocoFile struct {
	Results    []cocoResult `json:"annotations"`
	Images     []cocoImage  `json:"images"`
	Categories []struct {
		ID   int    `json:"id"`
		Name string `json:"name"`
	} `json:"categories"`
}

func (r *Reading) parseCOCO(text string) (found []detection, classes numbering, err error) {
	var file cocoFile
	var into any = &file
	if strings.HasPrefix(strings.TrimSpace(text), "[") {
		into = &file.Results
	}
	if err := textfile.DecodeJSON([]byte(text), into); err != nil {
		return nil, nil, err
	}
	if file.Results == nil {
		return nil, nil, errors.New(`it is JSON, but not a list of COCO results, and it has no "annotations"`)
	}
	frames, err := file.frames()
	if err != nil || len(frames) == 0 {
		return nil, nil, err
	}
	for i, result := range file.Results {
		d, err := result.detection(frames[i])
		if err != nil {
			return nil, nil, fmt.Errorf("result %d: %w", i+1, err)
		}
		if string(result.Video) != string(file.Results[0].Video) {
			return nil, nil, fmt.Errorf("result %d has another video_id than the first; "+
				"give each video a file of its own", i+1)
		}
		found = append(found, d)
	}
	if r.Width == 0 && len(file.Images) > 0 {
		size := file.Images[0].size()
		if !slices.ContainsFunc(file.Images, func(image cocoImage) bool { return image.size() != size }) {
			r.Width, r.Height = size[0], size[1]
		}
	}
	classes, err = r.categoriesOf(file, found)
	return found, classes, err
}

// categoriesOf takes the names that were given, or else the file's own, or else COCO's. It may renumber what was found.
func (r Reading) categoriesOf(file cocoFile, found []detection) (numbering, error) {
	places := map[int]int{} // of each id in the file's categories
	var listed numbering
	for i, category := range file.Categories {
		places[category.ID], listed = i, append(listed, cmp.Or(category.Name, "unnamed"))
	}
	var agents []string
	for _, result := range file.Results {
		agents = append(agents, result.Agent)
	}
	switch {
	case r.Classes == nil && listed != nil:
		for i, d := range found {
			place, named := places[d.class]
			if !named {
				return nil, fmt.Errorf("result %d: category %d has no name; give the names with --classes", i+1, d.class)
			}
			found[i].class = place
		}
		return listed, nil
	case r.Classes == nil && !slices.Contains(agents, ""):
		return numberNames(found, agents), nil
	}
	return r.numberingOf(classNumbers(found))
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
	d = detection{frame: frame, box: [4]float64{*c.Box[0], *c.Box[1], *c.Box[2], *c.Box[3]}, score: 1, class: *c.Category}
	if c.Score != nil {
		d.score = *c.Score
	}
	return d, d.check()
}
