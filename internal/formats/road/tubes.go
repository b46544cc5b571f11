package road

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"
)

// ScoredTube is a detector's claim that an agent has one label through some frames.
type ScoredTube struct {
	Label  int // as in Tube
	Score  float32
	Frames []int        // ascending, and not empty
	Boxes  [][4]float32 // one for each frame, in Width×Height pixels
}

// LoadTubes reads each video's scored tubes from a file of the form
// {group: {video: [{label_id, score, frames, boxes}]}}. A label_id indexes its group's list in use.
func (a *Annotations) LoadTubes(path string) (map[string][]ScoredTube, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	tubes, err := a.readTubes(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return tubes, nil
}

func (a *Annotations) readTubes(src io.Reader) (map[string][]ScoredTube, error) {
	tubes := map[string][]ScoredTube{}
	err := eachKeyOfFile(src, func(dec *json.Decoder, group string) error {
		kind := kindOf(group, "", "")
		if kind < 0 {
			return fmt.Errorf("unknown group of labels: want %s", strings.Join(kinds[:], ", "))
		}
		labels := a.byID(kind)
		return eachKey(dec, func(video string) error {
			if open, err := dec.Token(); err != nil {
				return err
			} else if open != json.Delim('[') {
				return errors.New("want a list of tubes")
			}
			for n := 1; dec.More(); n++ {
				t, err := decodeScoredTube(dec, len(labels))
				if err != nil {
					return fmt.Errorf("tube %d: %w", n, err)
				}
				if t.Label = labels[t.Label]; t.Label != unused {
					tubes[video] = append(tubes[video], t)
				}
			}
			_, err := dec.Token()
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	return tubes, nil
}

func decodeScoredTube(dec *json.Decoder, labels int) (ScoredTube, error) {
	var raw struct {
		LabelID *labelID      `json:"label_id"`
		Score   *float32      `json:"score"`
		Frames  []wholeNumber `json:"frames"`
		Boxes   [][]number    `json:"boxes"`
	}
	switch err := dec.Decode(&raw); {
	case err != nil:
		return ScoredTube{}, explain(err)
	case raw.LabelID == nil || raw.Score == nil || len(raw.Frames) == 0:
		return ScoredTube{}, errors.New("want a label_id, a score, and at least one frame")
	case int(*raw.LabelID) >= labels:
		return ScoredTube{}, fmt.Errorf("unknown label: label_id is %d, but the group has %d labels in use, counted from 0",
			*raw.LabelID, labels)
	case *raw.Score < 0 || *raw.Score > 1:
		return ScoredTube{}, fmt.Errorf("the score is %v, want 0 to 1", *raw.Score)
	case len(raw.Boxes) != len(raw.Frames):
		return ScoredTube{}, fmt.Errorf("%d boxes for %d frames", len(raw.Boxes), len(raw.Frames))
	}
	t := ScoredTube{Label: int(*raw.LabelID), Score: *raw.Score, Frames: make([]int, len(raw.Frames)),
		Boxes: make([][4]float32, len(raw.Boxes))}
	previous := 0
	for i := range t.Frames {
		n := int(raw.Frames[i])
		if n <= previous || n > MaxFrame {
			return ScoredTube{}, fmt.Errorf("frame %d is out of place: frames ascend, from 1 to %d", n, MaxFrame)
		}
		if len(raw.Boxes[i]) != len(t.Boxes[i]) {
			return ScoredTube{}, fmt.Errorf("the box of frame %d is %v, want x1, y1, x2, y2", n, raw.Boxes[i])
		}
		for k, corner := range raw.Boxes[i] {
			if math.Abs(float64(corner)) > math.MaxFloat32 {
				return ScoredTube{}, fmt.Errorf("the box of frame %d is %v, want numbers of pixels", n, raw.Boxes[i])
			}
			t.Boxes[i][k] = float32(corner)
		}
		t.Frames[i], previous = n, n
	}
	return t, nil
}
