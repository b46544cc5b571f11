//go:build cgo

package render

import (
	"image"
	"slices"
	"testing"

	"gocv.io/x/gocv"

	"roadstream/event"
)

func TestEveryMarkedBoxInAHeapHasALabel(t *testing.T) {
	frame := gocv.NewMatWithSize(360, 640, gocv.MatTypeCV8UC3)
	defer frame.Close()
	var heap scene
	for tube := range 8 {
		heap.figures = append(heap.figures, figure{Object: event.Object{Tube: tube, Box: [4]float64{0.4, 0.8, 0.42, 0.85}}, marked: true, broke: []string{"Left"}})
	}
	labels := newLabeller(&frame)
	drawLabels(labels, heap)
	if len(labels.taken) != len(heap.figures) {
		t.Fatalf("%d of %d have a label", len(labels.taken), len(heap.figures))
	}
	for i, plate := range labels.taken {
		if !plate.In(image.Rect(0, 0, 640, 360)) || slices.ContainsFunc(labels.taken[:i], plate.Overlaps) {
			t.Errorf("label %d, at %v, cannot be read", i, plate)
		}
	}
}

func TestNoLabelCoversAMarkedAgent(t *testing.T) {
	frame := gocv.NewMatWithSize(360, 640, gocv.MatTypeCV8UC3)
	defer frame.Close()
	for _, box := range [][4]float64{{0.4, 0, 0.6, 1}, {0, 0, 0.3, 0.5}, {0.02, 0.02, 0.5, 0.98}, {0.6, 0.05, 1, 1}} {
		agent := figure{Object: event.Object{Tube: 1, Box: box}, marked: true, broke: []string{"Pedestrian close by"}}
		labels := newLabeller(&frame)
		drawLabels(labels, scene{figures: []figure{agent}, title: []string{"Pedestrian close by", "front  0:03.5"}})
		if len(labels.taken) != 2 || slices.ContainsFunc(labels.taken, agent.outline(&frame).Overlaps) {
			t.Errorf("the agent at %v has labels at %v", agent.outline(&frame), labels.taken)
		}
	}
}
