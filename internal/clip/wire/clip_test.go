package wire_test

import (
	"math"
	"reflect"
	"strings"
	"testing"

	"roadstream/event"
	"roadstream/internal/clip/wire"
	"roadstream/internal/support/pack"
	"roadstream/rules"
)

func sample() *wire.Clip {
	box := wire.Box{
		Corners: [4]float32{0.1, 0.2, 0.3, 0.4}, Agentness: 0.5, Scores: make([]float32, rules.NumLabels),
		Labels: rules.Set{}.With(0).With(40), Flipped: rules.Set{}.With(1), Broke: []string{"not Ped not Car"},
	}
	moving := box
	moving.Pace, moving.Remaining = -0.2, 0.25
	return &wire.Clip{
		Source: "s", Run: "r", Number: 3, Images: [][]byte{{1, 2}},
		Frames: []wire.Frame{{
			At:   wire.Moment{Number: 7, Offset: 0.5, Time: 9},
			Seen: wire.Detections{Boxes: []wire.Box{box, moving}, Ego: make([]float32, 7)},
		}},
	}
}

func marshal(t testing.TB, clip *wire.Clip) []byte {
	message, err := pack.Marshal(clip)
	if err != nil {
		t.Fatal(err)
	}
	return message
}

func TestRoundTrip(t *testing.T) {
	got, err := wire.Unmarshal(marshal(t, sample()))
	if err != nil || !reflect.DeepEqual(got, sample()) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestRefusesWhatNoStageMakes(t *testing.T) {
	box := func(c *wire.Clip) *wire.Box { return &c.Frames[0].Seen.Boxes[0] }
	for name, spoil := range map[string]func(*wire.Clip){
		"no run":          func(c *wire.Clip) { c.Run = "" },
		"nine frames":     func(c *wire.Clip) { c.Frames = make([]wire.Frame, 9) },
		"NaN offset":      func(c *wire.Clip) { c.Frames[0].At.Offset = math.NaN() },
		"vast offset":     func(c *wire.Clip) { c.Frames[0].At.Offset = 1e308 },
		"negative gap":    func(c *wire.Clip) { c.Shed = &wire.Gap{Frames: -1} },
		"long source":     func(c *wire.Clip) { c.Source = strings.Repeat("s", wire.MaxName+1) },
		"40 scores":       func(c *wire.Clip) { box(c).Scores = box(c).Scores[1:] },
		"score over 1":    func(c *wire.Clip) { box(c).Scores[3] = 2 },
		"infinite corner": func(c *wire.Clip) { box(c).Corners[0] = float32(math.Inf(1)) },
		"unknown label":   func(c *wire.Clip) { box(c).Labels = box(c).Labels.With(41) },
		"eight egos":      func(c *wire.Clip) { c.Frames[0].Seen.Ego = make([]float32, 8) },
		"closes, no end":  func(c *wire.Clip) { c.Closes = true },
	} {
		clip := sample()
		spoil(clip)
		if _, err := wire.Unmarshal(marshal(t, clip)); err == nil {
			t.Errorf("%s was accepted", name)
		}
	}
}

// An earlier release left these in its queues, with no cause.
func TestAStoredClipGetsItsCause(t *testing.T) {
	for detail, want := range map[string]event.Cause{
		"the footage could not be read: open a.mp4: no such file":     event.Unreadable,
		"the requirements or the policy changed during the run":       event.SettingsChanged,
		"it was left unfinished, and another run has taken its place": event.Replaced,
		"a.mp4: the video is cut short":                               event.Damage,
	} {
		clip := sample()
		clip.Lost, clip.Status = "detect failed: bad image", &wire.Status{State: event.Failed, Detail: detail}
		got, err := wire.Unmarshal(marshal(t, clip))
		if err != nil || got.Status.Cause != want || got.Cause != event.WorkerFailed {
			t.Errorf("%q: got %+v, %v", detail, got, err)
		}
	}
	if got := wire.CauseOf(event.Failed, event.Damage, "interrupted before the end.mp4"); got != event.Damage {
		t.Errorf("a file's name changed the cause to %s", got)
	}
}

func FuzzUnmarshal(f *testing.F) {
	f.Add(marshal(f, sample()))
	f.Fuzz(func(t *testing.T, message []byte) {
		if clip, err := wire.Unmarshal(message); err == nil {
			if _, err := wire.Unmarshal(marshal(t, clip)); err != nil {
				t.Errorf("a clip that was accepted cannot be passed on: %v", err)
			}
		}
	})
}
