package replay

import (
	"flag"
	"path/filepath"
	"testing"

	"roadstream/event"
	"roadstream/internal/road"
	"roadstream/test/rig"
)

var allFootage = flag.Bool("all-footage", false, "score all six clips, which takes minutes, and not only one")

// heights are those of the clips, in which a pedestrian must be 60 pixels tall to count.
var heights = map[string]float64{
	"video_0012": 1080, "video_0053": 1080, "video_0067": 720, "video_0069": 720, "video_0162": 1080, "video_0263": 1080,
}

func TestOpenDetectorFindsPedestrians(t *testing.T) {
	footage := rig.Data(t, "footage")
	annotations, err := road.LoadAnnotations(filepath.Join(footage, "road_trainval_v1.0.json"))
	rig.Must(t, err)
	var total tally
	for _, video := range annotations.Videos {
		if !*allFootage && video.Name != "video_0069" {
			continue
		}
		run := rig.Run(t, "run", filepath.Join(footage, "videos", video.Name+".mp4"), "--out", "-")
		events := rig.Parse(t, run.Stdout.String())
		rig.Sound(t, events)
		for _, e := range rig.OfType(events, event.Frame) {
			total.add(truePedestrians(video, e.Frame), ourPedestrians(e), 60/heights[video.Name])
		}
	}
	recall, precision := 100*float64(total.found)/float64(total.annotated), 100*float64(total.right)/float64(total.ours)
	t.Logf("recall %.1f%% of %d, precision %.1f%% of %d", recall, total.annotated, precision, total.ours)
	if !(recall >= 70 && precision >= 70) {
		t.Error("both should be at least 70%")
	}
}

type box = [4]float64

func truePedestrians(video *road.Video, number int) (boxes []box) {
	for _, frame := range video.Frames {
		for _, annotated := range frame.Boxes {
			if frame.Number == number {
				boxes = append(boxes, annotated.Corners)
			}
		}
	}
	return boxes
}

func ourPedestrians(e *event.Event) (boxes []box) {
	for _, object := range e.Objects {
		if object.Agent == "Ped" {
			boxes = append(boxes, object.Box)
		}
	}
	return boxes
}

type tally struct{ annotated, found, ours, right int }

// add matches boxes one to one, whatever their size, and counts those that are tall enough.
func (t *tally) add(truth, ours []box, tall float64) {
	matched := make([]bool, len(ours))
	for _, want := range truth {
		best, overlap := -1, 0.5
		for i, got := range ours {
			if !matched[i] && iou(want, got) >= overlap {
				best, overlap = i, iou(want, got)
			}
		}
		if best >= 0 {
			matched[best] = true
		}
		if want[3]-want[1] >= tall {
			t.annotated++
			if best >= 0 {
				t.found++
			}
		}
	}
	for i, got := range ours {
		if got[3]-got[1] >= tall {
			t.ours++
			if matched[i] {
				t.right++
			}
		}
	}
}

func iou(a, b box) float64 {
	shared := max(0, min(a[2], b[2])-max(a[0], b[0])) * max(0, min(a[3], b[3])-max(a[1], b[1]))
	return shared / ((a[2]-a[0])*(a[3]-a[1]) + (b[2]-b[0])*(b[3]-b[1]) - shared)
}
