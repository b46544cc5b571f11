package interchange

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"roadstream/event"
	"roadstream/internal/formats/road"
	"roadstream/rules"
)

var wide = Reading{Width: 2 * road.Width, Height: 2 * road.Height}

// read gives each detection's frame, box and best label.
func read(t *testing.T, r Reading, content string) (found string, err error) {
	path := filepath.Join(t.TempDir(), "street.txt")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return readPath(t, r, path)
}

func readPath(t *testing.T, r Reading, path string) (found string, err error) {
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
			t.Fatalf("%s became a dump that cannot be read: %v", path, err)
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

func TestADatasetGivesItsOwnSize(t *testing.T) {
	dataset := func(second string) string {
		return `{"images": [{"id": 1, "width": 1364, "height": 1024.0}, {"id": 2` + second + `}], "annotations": ` + coco + "}"
	}
	if got, err := read(t, Reading{}, dataset(`, "width": 1364, "height": 1024`)); got != both || err != nil {
		t.Errorf("got %q and %v", got, err)
	}
	for _, second := range []string{``, `, "width": 640, "height": 480`, `, "width": null, "height": -1`} {
		if _, err := read(t, Reading{}, dataset(second)); err == nil || !strings.Contains(err.Error(), "--source-size") {
			t.Errorf("with %q, got %v", second, err)
		}
	}
}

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
	cars.Agent, cars.Classes = "Car", []string{"car", "chair"}
	for _, content := range []string{mot, strings.Replace(coco, "62", "2", 1)} {
		if got, err := read(t, cars, content); got != strings.ReplaceAll(both, "Ped", "Car") || err != nil {
			t.Errorf("%q gave %q and %v", content, got, err)
		}
	}
}

// agents reads a box of each class, as rows that end as tail does, or as COCO results if tail is empty.
func agents(t *testing.T, r Reading, classes, tail string) string {
	var lines []string
	for class := range strings.FieldsSeq(classes) {
		if tail == "" {
			lines = append(lines, `{"image_id": 1, "category_id": `+class+`, "bbox": [0, 0, 2, 2]}`)
		} else {
			lines = append(lines, "1,1,0,0,2,2,"+strings.Replace(tail, "C", class, 1))
		}
	}
	content := strings.Join(lines, "\n")
	if tail == "" {
		content = "[" + strings.Join(lines, ",") + "]"
	}
	found, err := read(t, r, content)
	if err != nil {
		return err.Error()
	}
	return strings.Join(agentName.FindAllString(found, -1), " ")
}

var agentName = regexp.MustCompile(`[A-Z][A-Za-z]+`)

// matches takes the agents whole, or a part of an error, which is in lower case.
func matches(got, want string) bool {
	return got == want || !agentName.MatchString(want) && strings.Contains(got, want)
}

func TestClassesAreNeverGuessed(t *testing.T) {
	const asks = "give --first-class 0"
	for _, c := range []struct {
		numbers, names string
		numbered       bool
		first          *int
		want           string
	}{
		{numbers: "2 5 7", want: `class 2 is either "car" or "bicycle": ` + asks},
		{numbers: "1 2 3", want: asks},
		{numbers: "2 5 7", first: new(0), want: "Car Bus MedVeh"},
		{numbers: "1 2 3", first: new(1), want: "Ped Cyc Car"},
		{numbers: "0 2 7", want: "Ped Car MedVeh"},
		{numbers: "2 3 85", want: "Cyc Car"},
		{numbers: "1 3 6 8", want: "Ped Car Bus MedVeh"},
		{numbers: "0 2", first: new(1), want: "class 0 has no name"},
		{numbers: "0 85", want: "class 85 has no name"},
		{numbers: "1", names: "car,bus", want: asks},
		{numbers: "1", names: "car,bus", numbered: true, want: asks},
		{numbers: "1", names: "car,bus", first: new(0), want: "Bus"},
		{numbers: "1", names: "car,bus", numbered: true, first: new(1), want: "Car"},
		{numbers: "1 2", names: "car,bus", want: "Car Bus"},
		{numbers: "0 1", names: "car,bus", want: "Car Bus"},
		{numbers: "2", names: "person,bicycle,car", numbered: true, want: "Car"},
		{numbers: "1", names: ",car,bus", numbered: true, want: "Car"},
	} {
		r := wide
		if r.FirstClass, r.Numbered = c.first, c.numbered; c.names != "" {
			r.Classes = strings.Split(c.names, ",")
		}
		for _, tail := range []string{"", "0.9,C", "0.9,C,-1", "0.9,C,-1,-1"} {
			if got := agents(t, r, c.numbers, tail); !matches(got, c.want) {
				t.Errorf("%+v, in %q: got %s", c, tail, got)
			}
		}
	}
}

func TestWhatFollowsARowsScore(t *testing.T) {
	for _, c := range []struct{ classes, tail, want string }{
		{"1 2 3 5 7 9", "1,C,0.25", "Ped Car Mobike Ped"}, // MOTChallenge's ground truth
		{"-4.5 3", "0.9,C,7.25,0", "Ped Ped"},             // places in the world
		{"0 0", "0.9,C,0,0", "Ped Ped"},
		{"car dog bus", "0.9,C", "Car Bus"},
		{"1 4", "0.9,C,0,2", "but no names for them"},
		{"2 car", "0.9,C", "column 8 is not a class"},
		{"-1 0", "0.9,C", "class -1 has no name"},
	} {
		if got := agents(t, wide, c.classes, c.tail); !matches(got, c.want) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
	buses := wide
	buses.Agent = "Bus"
	if got := agents(t, buses, "0 2", "0.9,C,-1"); got != "Bus Bus" {
		t.Errorf("with an agent for all, got %s", got)
	}
}

func TestGroundTruthHasItsLabelsBesideIt(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := errors.Join(os.WriteFile("labels.txt", []byte("bus\ncar"), 0o600),
		os.WriteFile("gt.txt", []byte("1,1,0,0,2,2,1,1,1.0\n"), 0o600)); err != nil {
		t.Fatal(err)
	}
	if got, err := readPath(t, wide, "gt.txt"); got != "gt 1 [0 0 1 1] Bus 1.00; " || err != nil {
		t.Errorf("got %q and %v", got, err)
	}
}

func TestOurExportsAreReadBack(t *testing.T) {
	frame := &event.Event{Type: event.Frame, Frame: 1}
	for _, agent := range []string{"Cyc", "Car", "LarVeh", "Mobike", "TL"} {
		frame.Objects = append(frame.Objects, event.Object{Box: [4]float64{0, 0, 1, 1}, Score: 0.5, Labels: event.Labels{Agent: agent}})
	}
	for format, want := range map[string]string{
		MOT: "Cyc Car Car Mobike", COCOResults: "Cyc Car LarVeh Mobike TL", COCODataset: "Cyc Car LarVeh Mobike TL",
	} {
		boxes := Boxes{Format: format, Width: wide.Width, Height: wide.Height}
		text, err := boxes.Append(nil, frame)
		text, endErr := boxes.AppendEnd(text, true)
		found, readErr := read(t, wide, string(text))
		got := strings.Join(agentName.FindAllString(found, -1), " ")
		if err := errors.Join(err, endErr, readErr); err != nil || got != want || !strings.Contains(found, " 1 [0 0 682 512] ") {
			t.Errorf("%s became %q: %v", text, found, err)
		}
		if empty, _ := (&Boxes{Format: format}).AppendEnd(nil, true); format != MOT && !json.Valid(empty) {
			t.Errorf("without frames, got %s", empty)
		}
	}
}

func TestBadDetections(t *testing.T) {
	for content, want := range map[string]string{
		mot + "3,1,2\n":                                              "line 3 does not have 10 columns",
		strings.Replace(mot, "50.5", "wide", 1):                      `line 1: the width is "wide"`,
		strings.Replace(mot, "50.5", "-3", 1):                        "left, top, width and height",
		strings.Replace(mot, "50.5", "NaN", 1):                       "ordinary numbers",
		strings.Replace(mot, "2,", "2.5,", 1):                        "whole number",
		"// my results\n" + coco:                                     "JSON has no comments",
		"# my results\n\n" + coco:                                    "JSON has no comments",
		"/* my results */ " + coco:                                   "JSON has no comments",
		`{"frames": []}`:                                             `no "annotations"`,
		`{"v":1,"type":"status","source":"a","run":"r","seq":1}`:     "holds events, not detections",
		"\x89\xa1v\x01\xa4type\xa6status":                            "holds events, not detections",
		"SQLite format 3\x00":                                        "holds events, not detections",
		CSVHeader:                                                    "holds events, not detections",
		"frame,id,x,y,w,h,class,score\n" + mot:                       "the header does not",
		"[]":                                                         "no detections",
		coco[:60]:                                                    "street.txt",
		strings.Replace(coco, "62", "620", 1):                        "class 620 has no name",
		strings.Replace(coco, ", 60]", "]", 1):                       "result 1: want a category_id, and a bbox",
		strings.Replace(coco, "50.5", "null", 1):                     "bbox of 4 numbers",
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
