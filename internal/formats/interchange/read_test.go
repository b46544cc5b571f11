package interchange

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"roadstream/internal/formats/road"
	"roadstream/internal/logic/labelset"
	"roadstream/rules"
)

var wide = Reading{Width: 2 * road.Width, Height: 2 * road.Height, Agent: labelset.MustIndex("Ped")}

// read gives each detection's frame, box and best label.
func read(t *testing.T, r Reading, content string) (found string, err error) {
	path := filepath.Join(t.TempDir(), "street.txt")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	file, converted, err := r.OpenAsDump(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	for reader := road.NewReader(file, path); converted; {
		l, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			t.Fatalf("%q became a dump that cannot be read: %v", content, err)
		}
		found += fmt.Sprint(l.Video, " ", l.Frame, l.Box)
		for label, score := range l.Scores {
			if score > 0 {
				found += fmt.Sprintf(" %s %.2f; ", rules.Name(label), score)
			}
		}
	}
	return found, nil
}

const (
	mot  = "2,-1,100,200,50.5,60,0.75,-1,-1,-1\n1,-1,-10,0,30,40,0.5,-1,-1,-1\n"
	coco = `[{"image_id": 2, "category_id": 1, "bbox": [100, 200, 50.5, 60], "score": 0.75},
		{"image_id": 2, "category_id": 62, "bbox": [1, 2, 3, 4], "score": 0.9},
		{"image_id": 1, "category_id": 1, "bbox": [-10, 0, 30, 40], "score": 0.5}]`
	both = "street 1 [0 0 10 20] Ped 0.50; street 2 [50 100 75.25 130] Ped 0.75; "
)

func TestDetectionsHoweverSaved(t *testing.T) {
	replace := func(text string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(text) }
	for _, content := range []string{
		mot, "\ufeff" + replace(mot, "\n", "\r\n\r\n"), replace(mot, "\n", "\r"), replace(mot, ",", " "), replace(mot, ",", ", "), replace(mot, ",", "\t"),
		replace(mot, ",", ";", ".", ","), replace(mot, ",-1,-1,-1", ""), "frame,id,x,y,w,h,score,a,b,c\n" + mot, "# mine\n" + mot,
		replace(mot, "2,-1,1", "1.0,-1,1", "1,-1,-10", "0.0,-1,-10"),
		coco, "\ufeff" + replace(coco, "\n", "\r\n"), replace(coco, `e_id": 2`, `e_id": "van1/0002_cam3.jpg"`, `e_id": 1`, `e_id": "van1/0001_cam3.jpg"`),
		`{"images": [{"id": 7, "file_name": "2.jpg"}, {"id": 1, "file_name": "1.jpg"}], "annotations": ` + replace(coco, `e_id": 2`, `e_id": 7`) + "}",
		replace(coco, `y_id": 1,`, `y_id": 0,`, "62", "56"),
		`{"categories": [{"id": 1, "name": "pedestrian"}, {"id": 62, "name": "chair"}], "annotations": ` + coco + "}",
	} {
		if got, err := read(t, wide, content); got != both || err != nil {
			t.Errorf("%q gave %q and %v", content, got, err)
		}
	}
}

func TestTheAgentMayBeGiven(t *testing.T) {
	cars := wide
	cars.Agent, cars.Classes = labelset.MustIndex("Car"), []string{"car", "chair"}
	for _, content := range []string{mot, strings.Replace(coco, "62", "2", 1)} {
		if got, err := read(t, cars, content); got != strings.ReplaceAll(both, "Ped", "Car") || err != nil {
			t.Errorf("%q gave %q and %v", content, got, err)
		}
	}
}

func TestBadDetections(t *testing.T) {
	for content, want := range map[string]string{
		mot + "3,1,2\n":                          "line 3 does not have 10 columns",
		strings.Replace(mot, "50.5", "wide", 1):  `line 1: the width is "wide"`,
		strings.Replace(mot, "50.5", "-3", 1):    "left, top, width and height",
		strings.Replace(mot, "50.5", "NaN", 1):   "ordinary numbers",
		strings.Replace(mot, "2,", "2.5,", 1):    "whole number",
		"[]":                                     "no detections",
		coco[:60]:                                "street.txt",
		strings.Replace(coco, "62", "620", 1):    "result 2: category 620 has no name",
		strings.Replace(coco, ", 60]", "]", 1):   "result 1: want a category_id, and a bbox",
		strings.Replace(coco, "50.5", "null", 1): "bbox of 4 numbers",
		strings.Replace(coco, `e_id": 1`, `e_id": "other/1.jpg"`, 1): "give each video a file",
		"frame,id,x1,y1,x2,y2,score\n" + mot:                         "the header does not",
		",frame,id,x,y,w,h,score\n" + mot:                            "the header does not",
		strings.Replace(coco, "{", `{"video_id": 4,`, 1):             "another video_id",
	} {
		if _, err := read(t, wide, content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %s", content, err, want)
		}
	}
	if _, err := read(t, Reading{}, mot); err == nil || !strings.Contains(err.Error(), "--source-size") {
		t.Errorf("without a size, got %v", err)
	}
}

// Whatever is accepted must become a sound dump, which read checks.
func FuzzDetections(f *testing.F) {
	f.Add(mot)
	f.Add(coco)
	f.Fuzz(func(t *testing.T, content string) { _, _ = read(t, wide, content) })
}
