package release_test

import (
	"testing"

	"roadstream/internal/formats/road"
	"roadstream/rules"
	"roadstream/test/rig"
	"roadstream/tube"
)

// scene is a pedestrian who walks, stops and is now and then unseen, and a car that comes and goes.
// The stored events follow from it, so it must not change.
func scene(number int) tube.Frame {
	frame := tube.Frame{Number: number, Offset: float64(number-1) / 12}
	add := func(x float32, labels ...string) {
		d := tube.Detection{Box: [4]float32{x, 0.25, x + 0.125, 0.5}, Score: 0.875, Scores: make([]float32, rules.NumLabels)}
		for _, name := range labels {
			label, _ := rules.Index(name)
			d.Labels, d.Scores[label] = d.Labels.With(label), 0.875
		}
		frame.Detections = append(frame.Detections, d)
	}
	if number%20 != 19 {
		add(float32(number%40)/128, "Ped", []string{"MovAway", "Stop"}[number/21%2], "Jun")
	}
	if number%50 < 30 {
		add(0.75, "Car", "Stop", "VehLane")
	}
	return frame
}

// walk returns a dump of the scene.
func walk(t *testing.T, video string, frames int) string {
	var dump []byte
	for number := 1; number <= frames; number++ {
		for _, d := range scene(number).Detections {
			pixels := [4]float32{d.Box[0] * 640, d.Box[1] * 480, d.Box[2] * 640, d.Box[3] * 480}
			dump = road.AppendLine(dump, road.Line{Video: video, Frame: number, Box: pixels, Agentness: d.Score, Scores: d.Scores})
		}
	}
	return rig.File(t, "detections.txt", string(dump))
}
