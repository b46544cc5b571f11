package accuracy_test

import (
	"fmt"
	"math"
	"testing"

	"roadstream/event"
	"roadstream/internal/perception/scene"
)

const (
	kitti    = "KITTI"
	kittiFOV = 81
	kittiFPS = 10

	// KITTI names no action of the car's own, so these draw the lines.
	stoppedBelow = 0.3 // metres a second
	turningFrom  = 8   // degrees a second
)

func scoreTraffic(t *testing.T, r *report) {
	videos, paths := videosOf(t, "traffic", "filmed", chosen)
	frames := r.run(t, "traffic", paths, "--fov", fmt.Sprint(kittiFOV))
	r.countCorrections("traffic", frames)
	var all ranging
	for _, v := range videos {
		var one ranging
		for _, e := range frames.of(t, v.name) {
			truth := v.Frames[e.Frame]
			judgeEgo(r, e, truth)
			for _, p := range match(truth.boxes(), e.Objects) {
				judgeLabels(r, v.name, p)
				one.add(p, trueTTC(v, e.Frame, p.truth))
				all.add(p, trueTTC(v, e.Frame, p.truth))
			}
		}
		t.Logf("%s: %v", v.name, one)
	}
	t.Logf("all: %v", all)
	for _, label := range []string{"Stop", "MovAway", "VehLane"} {
		r.byVideo(videos, r.row(kitti, label))
		atLeast(t, "F1 for "+label, r.row(kitti, label).F1(), 0.8)
	}
	atMost(t, "the median error of distance", medianError(all.distances, 1), 0.15)
	t.Logf("at the default field of view, which only scales it: %.3f", medianError(all.distances, math.Tan(kittiFOV*math.Pi/360)/math.Tan(scene.DefaultFOV*math.Pi/360)))
}

func judgeEgo(r *report, e *event.Event, truth trueFrame) {
	action := "AV-Mov"
	switch {
	case truth.Speed < stoppedBelow:
		action = "AV-Stop"
	case truth.YawRate >= turningFrom:
		action = "AV-TurRht"
	case truth.YawRate <= -turningFrom:
		action = "AV-TurLft"
	}
	for _, label := range []string{"AV-Stop", "AV-Mov", "AV-TurLft", "AV-TurRht"} {
		r.row(kitti, label).judgeEgo(e, label == action)
	}
}

func judgeLabels(r *report, video string, p pair) {
	for _, label := range []string{"Ped", "Car", "Cyc", "MedVeh"} {
		r.row(kitti+", among those found", label).judge(video, p.truth.has(label), p.ours)
	}
	if len(p.truth.Actions) > 0 { // or they are unknown
		for _, label := range []string{"Stop", "MovAway", "MovTow", "XingFmLft", "XingFmRht"} {
			r.row(kitti, label).judge(video, p.truth.has(label), p.ours)
		}
	}
	if p.truth.LaneKnown {
		r.row(kitti, "VehLane").judge(video, p.truth.has("VehLane"), p.ours)
	}
}

// trueTTC comes from the true distances just before and after a frame. It is infinite if the gap is not
// closing, and NaN if the agent is not there for long enough.
func trueTTC(v video, frame int, b trueBox) float64 {
	const reach = 3 // frames
	at := func(frame int) float64 {
		for _, other := range v.Frames[frame].Annos {
			if other.Track == b.Track {
				return other.Distance
			}
		}
		return math.NaN()
	}
	return b.Distance / math.Max((at(frame-reach)-at(frame+reach))*kittiFPS/(2*reach), 0)
}

// ranging compares distance and time to contact with the truth.
type ranging struct {
	distances, ttcs     []float64 // ours over the true one
	found, closing      int       // closing within soon
	alarms, falseAlarms int       // said to close within half of that; and of those, not closing within it
}

const soon = 10 // seconds

func (r *ranging) add(p pair, ttc float64) {
	r.found++
	if p.ours.Distance > 0 {
		r.distances = append(r.distances, p.ours.Distance/p.truth.Distance)
	}
	if ttc <= soon {
		r.closing++
		if p.ours.TTC > 0 {
			r.ttcs = append(r.ttcs, p.ours.TTC/ttc)
		}
	}
	if p.ours.TTC > 0 && p.ours.TTC <= soon/2 && !math.IsNaN(ttc) {
		r.alarms++
		if ttc > soon {
			r.falseAlarms++
		}
	}
}

func (r ranging) String() string {
	return fmt.Sprintf("%d of %d found have a distance, with a median error of %.1f%% and a median ratio to the truth of %.2f; "+
		"%d of %d that close within %d s have a ttc, with a median error of %.1f%%; %d of %d with a ttc up to %d s do not close within %d s",
		len(r.distances), r.found, 100*medianError(r.distances, 1), median(r.distances),
		len(r.ttcs), r.closing, soon, 100*medianError(r.ttcs, 1), r.falseAlarms, r.alarms, soon/2, soon)
}

func medianError(ratios []float64, scale float64) float64 {
	errors := make([]float64, len(ratios))
	for i, ratio := range ratios {
		errors[i] = math.Abs(scale*ratio - 1)
	}
	return median(errors)
}
