//go:build cgo

package retinanet

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"testing"

	"roadstream/internal/clip/wire"
	"roadstream/internal/media/picture"
	"roadstream/internal/perception/model/checkpoint"
	"roadstream/internal/perception/model/seeded"
	"roadstream/internal/perception/nn/inference"
	"roadstream/internal/perception/nn/layer"
	"roadstream/test/rig"
)

var slim = seeded.Network{Slim: true}

func fill(values []float32, x float32) {
	for i := range values {
		values[i] = x
	}
}

var backbones = []string{"C2D", "I3D", "RCN", "RCLSTM", "RCGRU", "SlowFast"}

// wantSameBest compares each frame's best box, since rounding can reorder the weak ones.
func wantSameBest(t *testing.T, got, want []wire.Detections) {
	t.Helper()
	for frame := range want {
		wantNear(t, "ego", got[frame].Ego, want[frame].Ego, 1e-3)
		best := want[frame].Boxes[0]
		at := slices.IndexFunc(got[frame].Boxes, func(b wire.Box) bool {
			return slices.EqualFunc(b.Corners[:], best.Corners[:], func(x, y float32) bool { return max(x-y, y-x) < 1e-3 })
		})
		if at < 0 {
			t.Fatalf("frame %d lacks the box at %v", frame, best.Corners)
		}
		wantNear(t, "scores", got[frame].Boxes[at].Scores, best.Scores, 1e-3)
	}
}

func TestEveryBackboneSkipsOnlyWhatItsAnswersDoNotRead(t *testing.T) {
	for i, backbone := range backbones {
		matchPlainGraph(t, seeded.Network{Backbone: backbone, Slim: true, RoadR: i%2 == 0, Deep: backbone == "I3D" || backbone == "SlowFast"})
	}
}

func TestSoakEveryArchitectureSkipsOnlyWhatItsAnswersDoNotRead(t *testing.T) {
	rig.Soak(t)
	for _, backbone := range backbones {
		for _, deep := range []bool{false, true} {
			matchPlainGraph(t, seeded.Network{Backbone: backbone, Slim: true, Deep: deep})
			matchPlainGraph(t, seeded.Network{Backbone: backbone, Slim: true, Deep: deep, RoadR: true})
		}
	}
}

// The plain graph, which GPUs and other runtimes get, works on all the frames.
func matchPlainGraph(t *testing.T, n seeded.Network) {
	clip := seeded.Clip(96, 64, 2)
	name := fmt.Sprintf("3D-RetinaNet %s-%d (%s)", n.Backbone, map[bool]int{false: 50, true: 101}[n.Deep], map[bool]string{false: "ROAD", true: "ROAD-R"}[n.RoadR])
	t.Run(name, func(t *testing.T) {
		weights := n.Weights()
		path, cpu := save(t, weights), inference.Options{Device: inference.CPU, Threads: 1}
		tuned := openAs(t, path, layer.Options{ForCPU: true}, cpu)
		if tuned.Name() != name || tuned.Digest() != weights.Digest() {
			t.Errorf("got %s, with digest %s", tuned.Name(), tuned.Digest())
		}
		want := detect(t, openAs(t, path, layer.Options{}, cpu), clip, clipFrames)
		if (want[0].Ego == nil) != n.RoadR {
			t.Errorf("the ego scores are %v", want[0].Ego)
		}
		for _, answers := range []int{1, 6, 8} {
			wantSameBest(t, detect(t, tuned, clip[:tuned.Reads(answers)], answers), want[:answers])
		}
	})
}

func TestResultsDependOnlyOnTheClip(t *testing.T) {
	network, clip := open(t, slim.Weights(), 1), seeded.Clip(170, 128, 1)
	want := detect(t, network, clip, clipFrames)
	if len(want[0].Boxes) == 0 {
		t.Fatal("no boxes to compare")
	}
	for _, size := range [][2]int{{1, 1}, {33, 200}, {320, 64}} {
		detect(t, network, seeded.Clip(size[0], size[1], 1), clipFrames)
	}
	if !reflect.DeepEqual(detect(t, network, clip, clipFrames), want) {
		t.Error("the answers differ after clips of other sizes")
	}
	for _, threads := range []int{2, 5} {
		if !reflect.DeepEqual(detect(t, open(t, slim.Weights(), threads), clip, clipFrames), want) {
			t.Errorf("%d threads differ from one", threads)
		}
	}
}

func TestAShortClipRepeatsItsLastFrame(t *testing.T) {
	network, clip := open(t, slim.Weights(), 1), seeded.Clip(96, 64, 1)
	got := detect(t, network, clip[:3], 3)
	if reflect.DeepEqual(got, detect(t, network, clip, 3)) {
		t.Error("later frames make no difference")
	}
	if !reflect.DeepEqual(got, detect(t, network, append(clip[:3], slices.Repeat(clip[2:3], 5)...), 3)) {
		t.Error("a short clip differs from one filled with its last frame")
	}
}

func TestAClipWithNothingInIt(t *testing.T) {
	weights := slim.Weights()
	fill(weights["cls_heads.6.bias"].Data, -100)
	for frame, got := range detect(t, open(t, weights, 1), seeded.Clip(96, 64, 1), clipFrames) {
		if len(got.Boxes) != 0 || len(got.Ego) != egoActions {
			t.Errorf("frame %d: got %+v", frame, got)
		}
	}
}

func TestBoxesGrowAtMost62AndAHalfTimes(t *testing.T) {
	weights := slim.Weights()
	fill(weights["cls_heads.6.weight"].Data, 0)
	fill(weights["cls_heads.6.bias"].Data, -100)
	fill(weights["reg_heads.6.weight"].Data, 0)
	const square = 3 // the anchor of ratio 1 and scale 1
	weights["cls_heads.6.bias"].Data[square*149] = 0
	copy(weights["reg_heads.6.bias"].Data[square*4:], []float32{0, 0, 1000, 20}) // 0.2 × 20 is just under ln 62.5

	out, err := open(t, weights, 1).run(seeded.Clip(32, 32, 1))
	check(t, err)
	if kept := out[outKept].Ints(); len(kept) == 0 || kept[1] != square {
		t.Fatalf("kept %v, want anchor %d first", kept, square)
	}
	const centre, side = 4.5, 33
	w, h := float32(side*62.5), float32(side*math.Exp(4))
	wantNear(t, "box", rowOf(out[outBoxes], 0), []float32{centre - w/2, centre - h/2, centre + w/2 - 1, centre + h/2 - 1}, pixelTolerance)
}

func TestABiasBeforeNormalisationIsApplied(t *testing.T) {
	clip, plain, biased := seeded.Clip(96, 64, 1), slim.Weights(), slim.Weights()
	mean := biased["backbone.layer1.0.bn1.running_mean"]
	bias := checkpoint.Tensor{Shape: mean.Shape, Data: slices.Clone(mean.Data)}
	for c := range bias.Data { // the bias takes over the mean's job
		bias.Data[c], mean.Data[c] = -mean.Data[c], 0
	}
	biased["backbone.layer1.0.conv1.bias"] = bias
	if !reflect.DeepEqual(detect(t, open(t, biased, 1), clip, clipFrames), detect(t, open(t, plain, 1), clip, clipFrames)) {
		t.Error("the results differ")
	}
}

func TestWrongClips(t *testing.T) {
	network, clip := open(t, slim.Weights(), 1), seeded.Clip(32, 16, 1)
	for _, c := range []struct {
		frames  []picture.RGB
		answers int
		want    string
	}{
		{nil, 0, "1 to 8 frames, not 0"},
		{slices.Concat(clip, clip[:1]), 1, "1 to 8 frames, not 9"},
		{clip[:2], 3, "cannot answer for 3"},
		{clip, -1, "cannot answer for -1"},
		{[]picture.RGB{clip[0], seeded.Clip(16, 32, 1)[0]}, 1, "32×16 and 16×32"},
		{[]picture.RGB{{Width: 2, Height: 2, Pix: []byte{1}}}, 1, "not an RGB frame"},
		{[]picture.RGB{{}}, 1, "not an RGB frame"},
	} {
		_, err := network.Detect(network.session, c.frames, c.answers)
		wantLine(t, err, c.want)
	}
}

func BenchmarkDetect(b *testing.B) {
	for _, backbone := range backbones {
		b.Run(backbone, func(b *testing.B) {
			network := open(b, seeded.Network{Backbone: backbone, Deep: backbone == "SlowFast"}.Weights(), 0)
			clip := seeded.Clip(682, 512, 1)
			detect(b, network, clip, 6)
			for b.Loop() {
				detect(b, network, clip, 6)
			}
		})
	}
}
