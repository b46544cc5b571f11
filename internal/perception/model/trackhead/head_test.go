package trackhead

import (
	"math"
	"slices"
	"testing"

	"roadstream/internal/clip/wire"
	"roadstream/internal/perception/model/checkpoint"
	"roadstream/internal/perception/nn/mlp"
	"roadstream/rules"
)

// sureHead has learned one label, for pedestrians, and always gives it.
func sureHead(label int) *Head {
	h := &Head{Net: mlp.Net{{Weight: mlp.Zeros(NumFeatures, rules.NumLabels), Bias: mlp.Zeros(1, rules.NumLabels)}}, Scores: mlp.Zeros(Agents, rules.NumLabels)}
	h.Net[0].Bias.Data[label], h.Scores.Row(0)[label] = 10, 1
	return h
}

func TestAHeadScoresOnlyWhatItLearnedAndNoHigherThanTheAgent(t *testing.T) {
	stop, _ := rules.Index("Stop")
	head, err := From(sureHead(stop).Weights())
	if err != nil {
		t.Fatal(err)
	}
	agents := []struct {
		agent       int
		score, want float32
	}{{0, 0.9, 0.9}, {0, 0.3, 0.3}, {1, 0.9, 0}}
	frames := make([]wire.Frame, 6)
	for f := range frames {
		frames[f].At.Offset = float64(f) / 12
		for i, a := range agents {
			scores, x := make([]float32, rules.NumLabels), 0.3*float32(i)
			scores[a.agent] = a.score
			frames[f].Seen.Boxes = append(frames[f].Seen.Boxes, wire.Box{Corners: [4]float32{x, 0.5, x + 0.07, 0.8}, Agentness: a.score, Scores: scores})
		}
	}
	head.Score(frames, 16.0/9)
	for i, box := range frames[2].Seen.Boxes {
		want := make([]float32, rules.NumLabels)
		want[agents[i].agent], want[stop] = agents[i].score, agents[i].want
		if !slices.Equal(box.Scores, want) {
			t.Errorf("agent %d has the scores %v, want %v", i, box.Scores, want)
		}
	}
}

func TestADamagedHeadIsRefused(t *testing.T) {
	for name := range sureHead(Agents).Weights() {
		for _, damage := range []checkpoint.Tensor{{Shape: []int{1, 1}, Data: []float32{2}}, {Shape: []int{1}, Data: []float32{float32(math.NaN())}}} {
			weights := sureHead(Agents).Weights()
			weights[name] = damage
			if _, err := From(weights); err == nil {
				t.Errorf("%s may be %v", name, damage)
			}
		}
	}
}
