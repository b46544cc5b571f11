package accuracy_test

import (
	"cmp"
	"fmt"
	"math"
	"os/exec"
	"testing"

	"roadstream/event"
	"roadstream/internal/clip/assign"
	"roadstream/test/rig"
)

// minHeight is the least height of a pedestrian that counts, in the pixels of JAAD's own videos.
const minHeight = 60

func TestPedestriansAreFoundInOneClip(t *testing.T) {
	videos, paths := videosOf(t, "footage", "all", func(name string) bool { return name == "video_0069" })
	events := rig.Parse(t, rig.Run(t, "run", paths[0], "--out", "-").Stdout.String())
	rig.Sound(t, events)
	var found finding
	found.add(videos[0], rig.OfType(events, event.Frame), minHeight)
	atLeast(t, "the share of pedestrians found", found.recall(), 0.7)
	atLeast(t, "the share of pedestrians right", found.precision(), 0.7)
	if len(rig.Where(events, func(e *event.Event) bool { return e.Object != nil && len(e.Object.Actions) > 0 })) == 0 {
		t.Error("nobody does anything")
	}
}

func scoreFootage(t *testing.T, r *report) {
	videos, paths := videosOf(t, "footage", "all", chosen)
	frames := r.run(t, "footage", paths)
	r.countCorrections("footage", frames)
	var all finding
	for _, v := range videos {
		var one finding
		one.add(v, frames.of(t, v.name), minHeight)
		all.add(v, frames.of(t, v.name), minHeight)
		t.Logf("%s: %v", v.name, one)
	}
	t.Logf("all: %v", all)
	r.row("JAAD, 60 pixels tall or more", "Ped").Tally = all.tally()
	atLeast(t, "the share of pedestrians found", all.recall(), 0.70)
	atLeast(t, "the share of pedestrians right", all.precision(), 0.77)
	atMost(t, "the share of tubes with one box", share(all.oneBox, all.tubes), 0.04)

	t.Run("release", func(t *testing.T) {
		if *release == "" {
			t.Skip("IDF1 is compared with that of version 1 only if -release names its binary")
		}
		command := exec.Command(*release, "run")
		command.Env = rig.Command().Env
		earlier := bySource(eventsOf(t, "footage-release", paths, command))
		var before finding
		for _, v := range videos {
			before.add(v, earlier.of(t, v.name), minHeight)
		}
		t.Logf("version 1: %v", before)
		atLeast(t, "IDF1", all.idf1(), before.idf1()+0.04)
	})
}

// finding counts how well pedestrians are found and followed.
type finding struct {
	tallTruths, found, tallOurs, right int // of the boxes that are tall enough
	truths, ours, identified           int // of all boxes, for IDF1 (Ristani et al., 2016)
	tubes, oneBox                      int // of every kind of agent
}

func (f finding) recall() float64    { return share(f.found, f.tallTruths) }
func (f finding) precision() float64 { return share(f.right, f.tallOurs) }
func (f finding) idf1() float64      { return share(2*f.identified, f.truths+f.ours) }

func (f finding) tally() rig.Tally {
	// A true box and its match may be on opposite sides of the least height, so the false positives follow from the precision.
	found := float64(f.found)
	return rig.Tally{
		TruePositives: found, FalseNegatives: float64(f.tallTruths) - found, FalsePositives: found/f.precision() - found, TrueNegatives: math.NaN(),
	}
}

func (f finding) String() string {
	return fmt.Sprintf("%.1f%% of %d found, %.1f%% of %d right, IDF1 %.1f, %d of %d tubes with one box",
		100*f.recall(), f.tallTruths, 100*f.precision(), f.tallOurs, 100*f.idf1(), f.oneBox, f.tubes)
}

// add matches boxes whatever their size, and then counts those that are so many pixels tall in the video.
func (f *finding) add(v video, frames []*event.Event, pixels float64) {
	boxesOf := map[int]int{}
	for _, e := range frames {
		truth, ours := v.Frames[e.Frame].boxes(), pedestrians(e)
		tall := func(box [4]float64) int {
			if box[3]-box[1] >= pixels/v.Frames[e.Frame].Height {
				return 1
			}
			return 0
		}
		f.truths, f.ours = f.truths+len(truth), f.ours+len(ours)
		for _, b := range truth {
			f.tallTruths += tall(b.Box)
		}
		for _, o := range ours {
			f.tallOurs += tall(o.Box)
		}
		for _, p := range match(truth, ours) {
			f.found, f.right = f.found+tall(p.truth.Box), f.right+tall(p.ours.Box)
		}
		for _, o := range e.Objects {
			boxesOf[o.Tube]++
		}
	}
	for _, boxes := range boxesOf {
		f.tubes++
		if boxes == 1 {
			f.oneBox++
		}
	}
	f.identified += identified(v, frames)
}

// identified pairs true tracks with tubes, one to one, and returns the most boxes that they can share.
func identified(v video, frames []*event.Event) (boxes int) {
	rows, columns, shared := map[string]int{}, 0, map[[2]int]int{}
	for _, e := range frames {
		for _, o := range pedestrians(e) {
			for _, b := range v.Frames[e.Frame].Annos {
				if b.Box.IoU(o.Box) >= minIoU {
					rows[b.Track], columns = cmp.Or(rows[b.Track], len(rows)+1), max(columns, o.Tube+1)
					shared[[2]int{rows[b.Track] - 1, o.Tube}]++
				}
			}
		}
	}
	gain := make([]float64, len(rows)*columns)
	for cell, n := range shared {
		gain[cell[0]*columns+cell[1]] = float64(n)
	}
	for row, column := range new(assign.Solver).Best(gain, len(rows), columns) {
		boxes += shared[[2]int{row, column}]
	}
	return boxes
}
