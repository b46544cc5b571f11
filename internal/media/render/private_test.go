//go:build cgo

package render

import (
	"image"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gocv.io/x/gocv"

	"roadstream/event"
	"roadstream/internal/media/decode"
	"roadstream/internal/watch/incident"
)

const (
	testFPS       = 30
	blurredDetail = 8 // at most
)

// noise is a frame that has detail everywhere.
func noise(t *testing.T) gocv.Mat {
	pixels := make([]byte, 180*320*3)
	_, _ = rand.NewChaCha8([32]byte{}).Read(pixels)
	frame, err := gocv.NewMatFromBytes(180, 320, gocv.MatTypeCV8UC3, pixels)
	if err != nil {
		t.Fatal(err)
	}
	defer frame.Close()
	own := frame.Clone()
	t.Cleanup(func() { own.Close() })
	return own
}

// detail is the mean difference between neighbouring pixels. That of noise is 85.
func detail(frame *gocv.Mat, b box) float64 {
	area := image.Rectangle{pixel(frame, b[0], b[1]), pixel(frame, b[2], b[3])}
	sum := 0.0
	for y := area.Min.Y; y < area.Max.Y; y++ {
		for x := area.Min.X + 1; x < area.Max.X; x++ {
			sum += math.Abs(float64(frame.GetUCharAt(y, 3*x)) - float64(frame.GetUCharAt(y, 3*x-3)))
		}
	}
	return sum / float64((area.Dx()-1)*area.Dy())
}

// sampled returns ten frame events a second, for eight seconds. The agent has a box in those where it is seen.
func sampled(agent string, at func(offset float64) box, seen func(offset float64) bool) (frames []*event.Event) {
	for frame := 0; frame <= 8*testFPS; frame += 3 {
		e := &event.Event{Type: event.Frame, Frame: frame + 1, Offset: float64(frame) / testFPS}
		if seen(e.Offset) {
			e.Objects = []event.Object{{Tube: 1, Box: at(e.Offset), Labels: event.Labels{Agent: agent}}}
		}
		frames = append(frames, e)
	}
	return frames
}

// blurred returns noise as a clip of some frame events would blur it.
func blurred(t *testing.T, setup event.Setup, frames []*event.Event, offset float64) *gocv.Mat {
	setup.Width, setup.Height, setup.FPS = 320, 180, testFPS
	style := DefaultStyle()
	style.Blur = true
	clip := NewClip(&setup, style, &incident.Incident{Start: 2, End: 6, Raised: &event.Event{Offset: 4}})
	for _, e := range frames {
		clip.Add(e)
	}
	frame := noise(t)
	if err := draw(&frame, scene{hidden: clip.sceneAt(decode.Frame{Offset: offset}).hidden}); err != nil {
		t.Fatal(err)
	}
	return &frame
}

func always(float64) bool { return true }

func TestAHeadIsBlurredInEveryFrame(t *testing.T) {
	runner := func(offset float64) box { // who crosses five times their own width each second
		left := 0.05 + 0.2*(offset-2)
		return box{left, 0.3, left + 0.04, 0.8}
	}
	// The tube starts late, is absent for a second, and is lost early.
	frames := sampled("Ped", runner, func(at float64) bool { return at > 2.55 && at < 3.5 || at > 4.5 && at < 5.45 })
	for n := 2 * testFPS; n <= 6*testFPS; n++ {
		offset := float64(n) / testFPS
		frame, b := blurred(t, event.Setup{}, frames, offset), runner(offset)
		if head := detail(frame, box{b[0], 0.3, b[2], 0.4}); head > blurredDetail {
			t.Errorf("at %.2f s the head has a detail of %.0f", offset, head)
		}
		if legs := detail(frame, box{b[0], 0.6, b[2], 0.8}); legs < 70 {
			t.Errorf("at %.2f s the legs have a detail of only %.0f", offset, legs)
		}
	}
}

func TestWhatIsBlurredOfEachAgent(t *testing.T) {
	for name, c := range map[string]struct {
		agent        string
		box, private box
		picture      []float64
	}{
		"a car's plate":              {"Car", box{0.4, 0.4, 0.6, 0.7}, box{0.4, 0.52, 0.6, 0.7}, nil},
		"a lorry cut by the top":     {"LarVeh", box{0.3, 0, 0.7, 0.6}, box{0.3, 0, 0.7, 0.6}, nil},
		"a face at the bonnet":       {"Ped", box{0.4, 0.5, 0.5, 1}, box{0.4, 0.5, 0.5, 1}, nil},
		"a face cut by a black bar":  {"Ped", box{0.4, 0.4, 0.5, 0.85}, box{0.4, 0.4, 0.5, 0.85}, []float64{0, 0.15, 1, 0.85}},
		"a head above a parked car":  {"Ped", box{0.4, 0.4, 0.5, 0.58}, box{0.4, 0.4, 0.5, 0.58}, nil},
		"a rider above a bike's box": {"Mobike", box{0.4, 0.5, 0.5, 0.8}, box{0.4, 0.35, 0.5, 0.8}, nil},
		"an agent of a user's own":   {"scooter", box{0.4, 0.4, 0.5, 0.8}, box{0.4, 0.4, 0.5, 0.8}, nil},
	} {
		frames := sampled(c.agent, func(float64) box { return c.box }, always)
		frame := blurred(t, event.Setup{Picture: c.picture}, frames, 4.03)
		if private, rest := detail(frame, c.private), detail(frame, box{0, 0, 0.2, 1}); private > blurredDetail || rest < 70 {
			t.Errorf("%s has a detail of %.0f, and the rest of the picture %.0f", name, private, rest)
		}
	}
}

func TestAllIsBlurredWhereNothingWasLookedAt(t *testing.T) {
	without := func(from, to float64) []*event.Event {
		frames := sampled("", nil, func(float64) bool { return false })
		return slices.DeleteFunc(frames, func(e *event.Event) bool { return e.Offset > from && e.Offset < to })
	}
	gap := without(0, 0)
	gap[40].Type, gap[40].State, gap[40].FirstFrame = event.Status, event.Gap, gap[40].Frame
	for name, c := range map[string]struct {
		frames []*event.Event
		offset float64
		whole  bool
	}{
		"between samples":      {without(0, 0), 4.03, false},
		"at the first":         {without(0, 0), 0, false},
		"just after the last":  {without(0, 0), 8.03, false},
		"no frame events":      {nil, 4, true},
		"pruned":               {without(3, 5), 4, true},
		"just before that":     {without(3, 5), 2.9, true},
		"after that":           {without(3, 5), 5, false},
		"before the first":     {without(-1, 5), 4.9, true},
		"long after the last":  {without(3, 9), 3.2, true},
		"in a one-frame gap":   {gap, 4, true},
		"just after that gap":  {gap, 4.07, true},
		"well after that gap":  {gap, 4.2, false},
		"in a gap at the last": {gap[:41], 4, true},
	} {
		if got := detail(blurred(t, event.Setup{}, c.frames, c.offset), wholePicture); got > blurredDetail && c.whole || got < 70 && !c.whole {
			t.Errorf("%s: the picture has a detail of %.0f", name, got)
		}
	}
}
