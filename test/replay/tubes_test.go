package replay

import (
	"fmt"
	"slices"
	"testing"

	"roadstream/event"
	"roadstream/internal/formats/road"
	"roadstream/internal/logic/labelset"
	"roadstream/rules"
	"roadstream/test/rig"
)

func TestTubeFlags(t *testing.T) {
	t.Parallel()
	var dump []byte
	add := func(frame int, agent string, box [4]float32) {
		scores := make([]float32, rules.NumLabels)
		for _, label := range []string{agent, "Stop", "VehLane"} {
			scores[labelset.MustIndex(label)] = 0.9
		}
		dump = road.AppendLine(dump, road.Line{Video: "street", Frame: frame, Box: box, Agentness: 0.9, Scores: scores})
	}
	for frame := 1; frame <= 60; frame++ {
		if frame < 20 || frame >= 50 { // unseen for 2.5 s
			add(frame, "Car", [4]float32{300, 250, 420, 340})
		}
		if frame == 10 {
			add(frame, "Ped", [4]float32{50, 200, 70, 260})
		}
	}
	path := rig.File(t, "detections.txt", string(dump))
	for _, c := range []struct {
		flags []string
		tubes int
	}{{nil, 1}, {[]string{"--min-tube", "0"}, 2}, {[]string{"--max-absence", "2s"}, 2}} {
		run := rig.Run(t, append([]string{"run", "--detections", path, "--out", "-"}, c.flags...)...)
		events := rig.Parse(t, run.Stdout.String())
		rig.Sound(t, events)
		if got := len(rig.OfType(events, event.Start)); got != c.tubes {
			t.Errorf("with %v, got %d tubes, want %d", c.flags, got, c.tubes)
		}
	}
}

func TestTheDumpOfAFasterVideoGivesItsTubes(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	video, dump := folder+"/v.mp4", folder+"/d.txt"
	rig.FFmpeg(t, "-f", "lavfi", "-i", "testsrc2=size=320x240:rate=30", "-frames:v", "57", "-pix_fmt", "yuv420p", "-preset", "ultrafast", video)
	tubes := func(run *rig.Process) (facts []string) {
		for _, e := range rig.Parse(t, run.Stdout.String()) {
			if e.Object != nil {
				facts = append(facts, fmt.Sprintf("%s of %s %d in frame %d, at %.3f s", e.Type, e.Object.Agent, e.Object.Tube, e.Frame, e.Offset))
			}
			for _, o := range e.Objects {
				facts = append(facts, fmt.Sprintf("%s %d %v %v at %v in frame %d, at %.3f s", o.Agent, o.Tube, o.Actions, o.Locations, o.Box, e.Frame, e.Offset))
			}
		}
		return facts
	}
	want := tubes(rig.Run(t, runArguments(video, rig.Model(t), "--out", dump, "--out", "-")...))
	replay := []string{"run", "--detections", dump, "--threshold", rig.Threshold, "--out", "-"}
	got := tubes(rig.Run(t, append(replay, "--fps", "30")...))
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("the dump gives %s, where the video gives %s", got[i], want[i])
		}
	}
	if len(got) != len(want) || len(want) == 0 {
		t.Errorf("the dump gives %d facts about tubes, and the video %d", len(got), len(want))
	}

	assumed := rig.Run(t, replay...)
	assumed.Says("does not say its frame rate")
	if slices.Equal(tubes(assumed), want) {
		t.Error("the rate changed nothing")
	}
}
