//go:build cgo

package detect

import (
	"errors"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"roadstream/internal/clip/geom"
	"roadstream/internal/clip/wire"
	"roadstream/internal/media/picture"
	"roadstream/internal/perception/scene"
	"roadstream/rules"
)

// counter is both networks. It sees a small car and a road in any picture, and counts its looks.
type counter struct {
	detector
	roadModel
	agents, roads int
	failure       error
}

func (c *counter) detect(clip *wire.Clip, _ []picture.RGB) error {
	c.agents++
	box := wire.Box{Corners: [4]float32{0.4, 0.5, 0.5, 0.6}, Agentness: 1, Scores: make([]float32, rules.NumLabels)}
	box.Scores[1] = 1
	clip.Frames[0].Seen.Boxes = []wire.Box{box, box} // enough to show which way is up
	return c.failure
}

func (c *counter) Find(picture.RGB) (scene.Road, error) { c.roads++; return c, nil }
func (*counter) At(_, _ float64) float64                { return 1 }
func (*counter) Under(geom.Box[float64]) float64        { return 1 }

func (c *counter) perceiver() perceiver {
	return perceiver{frameDetector: c, road: c, agents: new(memo[wire.Detections]), roads: new(memo[scene.Road])}
}

func noise(seed byte) picture.RGB {
	p := picture.RGB{Width: 96, Height: 64, Pix: make([]byte, 3*96*64)}
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(p.Pix)
	return p
}

func clipAt(number int, fps float64) *wire.Clip {
	clip := &wire.Clip{Number: number, Images: make([][]byte, wire.ClipLength)}
	for i := range wire.ClipLength {
		if offset := float64(6*(number-1)+i) / fps; i < 6 {
			clip.Frames = append(clip.Frames, wire.Frame{At: wire.Moment{Offset: offset}})
		} else {
			clip.Ahead = append(clip.Ahead, offset)
		}
	}
	return clip
}

func TestAFailedLookIsTriedAgain(t *testing.T) {
	var m memo[int]
	func() {
		defer func() { _ = recover() }()
		_, _ = m.of("run", noise(1), func() (int, error) { panic("the runtime broke") })
	}()
	for _, want := range []error{errors.New("no memory"), nil} {
		if _, err := m.of("run", noise(1), func() (int, error) { return 0, want }); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

func TestNetworksLookOnlyAsOftenAsNeeded(t *testing.T) {
	var driving []picture.RGB
	for i := range 26 {
		driving = append(driving, noise(byte(i)))
	}
	for name, c := range map[string]struct {
		pictures      []picture.RGB
		fps           float64
		agents, roads int
	}{
		"driving":             {driving, 12, 4, 2},
		"at five frames/s":    {driving, 5, 8 + 2, 4}, // two clips also try which way is up
		"while nothing moves": {slices.Repeat(driving[:1], 26), 12, 1, 1},
	} {
		var looks counter
		p := looks.perceiver()
		for i := range 4 {
			clip, alone := clipAt(i+1, c.fps), clipAt(i+1, c.fps)
			err := errors.Join(p.detect(clip, c.pictures[6*i:][:8]), new(counter).perceiver().detect(alone, c.pictures[6*i:][:8]))
			if err != nil || !reflect.DeepEqual(clip, alone) {
				t.Fatalf("%s: a new worker answers clip %d otherwise; error: %v", name, i+1, err)
			}
			for _, frame := range clip.Frames { // as the wrappers do
				for _, box := range frame.Seen.Boxes {
					box.Scores[1] = 0
				}
			}
		}
		if looks.agents != c.agents || looks.roads != c.roads {
			t.Errorf("%s: %d looks for agents and %d for the road, not %d and %d", name, looks.agents, looks.roads, c.agents, c.roads)
		}
	}
}

func TestAFailedLookIsNotRemembered(t *testing.T) {
	looks := counter{failure: errors.New("out of memory")}
	p := looks.perceiver()
	_, first := p.findAgents(new(wire.Clip), noise(1))
	looks.failure = nil
	if found, err := p.findAgents(new(wire.Clip), noise(1)); first == nil || err != nil || len(found.Boxes) == 0 {
		t.Errorf("the tries gave %v, and then %v with %v", first, found, err)
	}
}
