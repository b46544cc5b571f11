//go:build cgo

package retinanet

import (
	"fmt"
	"slices"
	"testing"

	"roadstream/internal/media/picture"
	"roadstream/internal/perception/model/checkpoint"
	"roadstream/internal/perception/model/seeded"
	"roadstream/internal/perception/model/vectors"
	"roadstream/internal/perception/nn/inference"
	"roadstream/internal/perception/nn/layer"
	"roadstream/test/rig"
)

const (
	scoreTolerance = vectors.ScoreTolerance
	pixelTolerance = vectors.PixelTolerance
	countTolerance = 2 // anchors on the edge of a threshold
)

type vector struct{ vectors.Vector }

func readVector(t *testing.T, name string) vector {
	t.Helper()
	v, err := vectors.Load(name)
	check(t, err)
	return vector{v}
}

func loadVector(t *testing.T, name string) (vector, checkpoint.Weights) {
	v := readVector(t, name)
	return v, seeded.Fill(v.Tensors, v.Seed)
}

func (v vector) clip(t *testing.T) []picture.RGB {
	t.Helper()
	clip, sum := v.Clip(), 0
	for _, frame := range clip {
		for _, b := range frame.Pix {
			sum += int(b)
		}
	}
	if sum != v.ByteSum || len(v.Frames) != clipFrames {
		t.Fatalf("the clip's bytes sum to %d, want %d, for %d frames", sum, v.ByteSum, len(v.Frames))
	}
	return clip
}

// compare checks the graph's own outputs, which keep anchors and unclipped boxes.
func (v vector) compare(t *testing.T, network loaded) {
	t.Helper()
	out, err := network.run(v.clip(t))
	check(t, err)
	kept := out[outKept].Ints()
	rows := make([][]int, clipFrames)
	for row := range len(kept) / 2 {
		rows[kept[2*row]] = append(rows[kept[2*row]], row)
	}
	for frame, want := range v.Frames {
		at := fmt.Sprint("frame ", frame)
		wantNear(t, at+" candidates and kept",
			[]float32{float32(out[outCandidates].Ints()[frame]), float32(len(rows[frame]))},
			[]float32{float32(want.Candidates), float32(want.Kept)}, countTolerance)
		for rank, top := range want.Top {
			row := rows[frame][rank]
			if kept[2*row+1] != top.Anchor {
				t.Fatalf("%s rank %d is anchor %d, want %d", at, rank, kept[2*row+1], top.Anchor)
			}
			wantNear(t, at+" box", rowOf(out[outBoxes], row), top.Box, pixelTolerance)
			scores := slices.Concat(out[outAgentness].Floats()[row:row+1], rowOf(out[outLabels], row))
			wantNear(t, at+" scores", scores, top.Scores, scoreTolerance)
		}
		if network.architecture.family.ego {
			wantNear(t, at+" ego", rowOf(out[outEgo], frame), want.Ego, scoreTolerance)
		}
	}
}

func (v vector) compareAsSharesOfTheUnpaddedFrame(t *testing.T, network loaded) {
	t.Helper()
	found := detect(t, network, v.clip(t), clipFrames)
	if score, pixels := v.Error(found); !(score <= scoreTolerance && pixels <= pixelTolerance) {
		t.Errorf("the detections are out by %v in a score, and by %v pixels", score, pixels)
	}
	found[7].Boxes[0].Scores[40] += 0.01
	if score, _ := v.Error(found); score < 0.009 {
		t.Errorf("a wrong score counts as %v", score)
	}
}

// TestVectors has each backbone in each of its families, and frames of full size.
// It runs on the CPU, and on each GPU provider that is there.
func TestVectors(t *testing.T) {
	rig.Slow(t)
	titles := map[string]string{
		"road-c2d": "C2D-50 (ROAD)", "road-rcn": "RCN-50 (ROAD)", "road-rclstm": "RCLSTM-50 (ROAD)",
		"road-i3d": "I3D-50 (ROAD)", "road-i3d-full": "I3D-50 (ROAD)",
		"road-rcgru": "RCGRU-50 (ROAD)", "roadr-rcgru": "RCGRU-50 (ROAD-R)",
		"road-slowfast": "SlowFast-101 (ROAD)", "roadr-slowfast": "SlowFast-101 (ROAD-R)",
	}
	gpus := slices.DeleteFunc([]inference.Device{inference.CUDA, inference.TensorRT, inference.Vulkan}, func(d inference.Device) bool {
		_, err := inference.Check(inference.Options{Device: d})
		return err != nil
	})
	for name, title := range titles {
		for _, device := range append(gpus, inference.CPU) {
			t.Run(name+"/"+string(device), func(t *testing.T) {
				v, weights := loadVector(t, name)
				read, err := From(name, weights) // the slim networks go through a file
				check(t, err)
				network := start(t, read, layer.Options{ForCPU: device == inference.CPU}, inference.Options{Device: device, Threads: 1})
				if network.Name() != "3D-RetinaNet "+title {
					t.Errorf("got %s, want %s", network.Name(), title)
				}
				v.compare(t, network)
				if name == "road-i3d" {
					v.compareAsSharesOfTheUnpaddedFrame(t, network)
				}
			})
		}
	}
}

// A ROAD checkpoint cut down to 42 classes is a ROAD-R one with the same
// detections. Keeping ROAD's last class as the 42nd checks the vectors' last score too.
func TestSoakVectorAsRoadR(t *testing.T) {
	rig.Soak(t)
	v, weights := loadVector(t, "road-i3d")
	delete(weights, "ego_head.weight")
	delete(weights, "ego_head.bias")
	for _, tensor := range []string{"cls_heads.6.weight", "cls_heads.6.bias"} {
		whole := weights[tensor]
		cut := checkpoint.Tensor{Shape: append([]int{9 * 42}, whole.Shape[1:]...)}
		class := len(whole.Data) / (9 * 149)
		for anchor := range slices.Chunk(whole.Data, 149*class) {
			cut.Data = slices.Concat(cut.Data, anchor[:41*class], anchor[148*class:])
		}
		weights[tensor] = cut
	}
	for _, frame := range v.Frames {
		for _, top := range frame.Top {
			top.Scores[41] = top.LastScore
		}
	}
	v.compare(t, open(t, weights, 0))
}

func TestSeededNetworksHaveThePublishedTensors(t *testing.T) {
	describe := func(tensors []seeded.Tensor) (lines []string) {
		for _, tensor := range tensors {
			lines = append(lines, fmt.Sprint(tensor.Name, tensor.Shape))
		}
		slices.Sort(lines)
		return lines
	}
	for name, network := range map[string]seeded.Network{
		"road-i3d": {}, "road-c2d": {Backbone: "C2D"}, "road-rcn": {Backbone: "RCN"}, "road-rclstm": {Backbone: "RCLSTM"},
		"roadr-rcgru": {Backbone: "RCGRU", RoadR: true}, "road-slowfast": {Backbone: "SlowFast", Deep: true},
	} {
		if !slices.Equal(describe(network.Tensors()), describe(readVector(t, name).Tensors)) {
			t.Errorf("%+v differs from %s", network, name)
		}
	}
}
