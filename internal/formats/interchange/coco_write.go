package interchange

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"roadstream/event"
	"roadstream/internal/logic/labelset"
	"roadstream/internal/perception/model/roaduser"
)

var categoryOf = map[string]string{
	"Ped": "person", "Cyc": "bicycle", "Car": "car", "Mobike": "motorcycle", "Bus": "bus",
	"MedVeh": "truck", "LarVeh": "truck", "EmVeh": "truck", "TL": "traffic light", "OthTL": "traffic light",
}

// cocoBox is what a result and an annotation share.
type cocoBox struct {
	Image    int        `json:"image_id"`
	Category int        `json:"category_id"`
	Box      [4]float64 `json:"bbox"`
	Score    float64    `json:"score"`
}

// appendResult gives a box the nearest of COCO's own categories, since a list of results cannot name others.
func appendResult(record []byte, frame int, o *event.Object, box [4]float64) ([]byte, error) {
	return appendJSON(record, struct {
		cocoBox
		Track int `json:"track_id"`
		event.Labels
	}{cocoBox{frame, slices.Index(roaduser.COCO, categoryOf[o.Agent]), box, o.Score}, o.Tube, o.Labels})
}

// datasetOpening has ROAD's agents as the categories, from 1.
func datasetOpening() string {
	var categories []string
	for i, agent := range labelset.Agents.Names() {
		categories = append(categories, fmt.Sprintf(`{"id":%d,"name":%q,"supercategory":""}`, i+1, agent))
	}
	return `{"info":{},"licenses":[],"categories":[` + strings.Join(categories, ",") + `],"annotations":[`
}

// appendAnnotation puts the tube and its labels under "attributes", where Datumaro and CVAT look.
func appendAnnotation(record []byte, id, frame int, o *event.Object, box [4]float64) ([]byte, error) {
	return appendJSON(record, struct {
		ID int `json:"id"`
		cocoBox
		Area       float64        `json:"area"`
		Crowd      int            `json:"iscrowd"`
		Outlines   [0]int         `json:"segmentation"`
		Attributes map[string]any `json:"attributes"`
	}{
		ID:      id,
		cocoBox: cocoBox{frame, slices.Index(labelset.Agents.Names(), o.Agent) + 1, box, o.Score},
		Area:    hundredths(box[2] * box[3]),
		Attributes: map[string]any{
			"track_id": o.Tube, "actions": strings.Join(o.Actions, " "), "locations": strings.Join(o.Locations, " "),
		},
	})
}

func appendDatasetEnd(record []byte, images []Image) ([]byte, error) {
	record, err := appendJSON(append(record, `],"images":`...), append([]Image{}, images...))
	return append(record, "}\n"...), err
}

func appendJSON(record []byte, value any) ([]byte, error) {
	text, err := json.Marshal(value)
	return append(record, text...), err
}
