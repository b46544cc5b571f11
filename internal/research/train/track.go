package train

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"math"
	"math/rand/v2"
	"slices"

	"roadstream/internal/formats/road"
	"roadstream/internal/logic/labelset"
	"roadstream/internal/perception/model/checkpoint"
	"roadstream/internal/perception/model/trackhead"
	"roadstream/internal/perception/nn/mlp"
	"roadstream/rules"
)

// minTrue is how many true boxes of a label an agent needs, in training and in validation, to be given it.
const minTrue = 10

// colours are read from pixels, and not from motion.
var colours = []string{"Red", "Amber", "Green"}

type trackHead struct {
	fps    float64
	scores mlp.Matrix
}

// TrackHead returns the open detector's head, for annotations at the given rate. It learns, for each
// agent, the labels that can be measured on the validation videos.
func TrackHead(videos Videos, fps float64) (Head, error) {
	h := &trackHead{fps, mlp.Zeros(trackhead.Agents, rules.NumLabels)}
	train, validation := countLabels(videos.Train), countLabels(videos.Validation)
	for i := range h.scores.Data {
		if train.Data[i] >= minTrue && validation.Data[i] >= minTrue && !slices.Contains(colours, rules.Name(i%rules.NumLabels)) {
			h.scores.Data[i] = 1
		}
	}
	for agent := range trackhead.Agents {
		var names []string
		for _, label := range (&trackhead.Head{Scores: h.scores}).Labels([]int{agent}) {
			names = append(names, rules.Name(label))
		}
		if names != nil {
			slog.Info("learning", "agent", rules.Name(agent), "labels", names)
		}
	}
	if !slices.Contains(h.scores.Data, 1) {
		return nil, errors.New("there is nothing for the track head to learn: no action or location is on ten boxes with a tube_uid in training and ten in validation")
	}
	return h, nil
}

func countLabels(videos []*road.Video) mlp.Matrix {
	counts := mlp.Zeros(trackhead.Agents, rules.NumLabels)
	for _, video := range videos {
		for _, frame := range video.Frames {
			for _, box := range frame.Boxes {
				if agent := box.Labels().Agent(); agent < trackhead.Agents && box.Track != "" {
					for label := range (box.Labels() &^ labelset.Agents).All() {
						counts.Row(agent)[label]++
					}
				}
			}
		}
	}
	return counts
}

func (h *trackHead) nets(random *rand.Rand) []mlp.Net {
	return []mlp.Net{mlp.New(random, trackhead.NumFeatures, 48, 32, rules.NumLabels)}
}

func (h *trackHead) isInput(label int) bool { return label < trackhead.Agents }

func (h *trackHead) learned(column int) bool {
	for agent := range trackhead.Agents {
		if h.scores.Row(agent)[column] != 0 {
			return true
		}
	}
	return false
}

func (h *trackHead) scoresLabel(t truth, label int) bool {
	agent := labelset.Mask(t).Agent()
	return agent < trackhead.Agents && h.scores.Row(agent)[label] != 0
}

// The frames that a clip gives detections for, by default.
const (
	usualFrames = 6
	usualFPS    = 12.0
)

// extract gives an example for each box: its track in a window around it, as a detector might see that.
func (h *trackHead) extract(_ context.Context, video *road.Video, use int, random *rand.Rand, add func(int, example) error) error {
	type place struct {
		track string
		frame int
	}
	boxes := map[place][4]float64{}
	for _, frame := range video.Frames {
		for _, box := range frame.Boxes {
			boxes[place{box.Track, frame.Number}] = box.Corners
		}
	}
	aspect := cmp.Or(video.Aspect, 4.0/3)
	for _, frame := range video.Frames {
		for _, box := range frame.Boxes {
			agent := box.Labels().Agent()
			if agent >= trackhead.Agents || box.Track == "" || !slices.Contains(h.scores.Row(agent), 1) {
				continue
			}
			frames, fps, missed := usualFrames, usualFPS, 0.05
			if use == forTraining && random.IntN(3) == 0 { // other strides and rates
				frames, fps, missed = 1+random.IntN(8), 4*math.Pow(15, random.Float64()), 0.2
			}
			strength := 0.25 + 1.25*random.Float64()
			if use == forExactTest {
				strength, missed = 0, 0
			}
			see, own := newJitter(random, aspect, strength), random.IntN(frames)
			var track []trackhead.Sample
			for i := range frames {
				n := frame.Number + int(math.Round(float64(i-own)*max(h.fps/fps, 1)))
				if corners, there := boxes[place{box.Track, n}]; there && (i == own || random.Float64() >= missed) {
					track = append(track, trackhead.Sample{Seconds: float64(n) / h.fps, Box: see(corners)})
				}
			}
			if err := add(0, example{trackhead.Features(agent, track, aspect), truthOf(box)}); err != nil {
				return err
			}
		}
	}
	return nil
}

// newJitter imitates a detector on one track: its boxes are steadily wider or narrower than an
// annotator's, and each edge trembles. Strength 1 is about what the open detector does on JAAD.
func newJitter(random *rand.Rand, aspect, strength float64) func([4]float64) [4]float64 {
	wider, taller := math.Exp(strength*(0.15*random.NormFloat64()-0.08)), math.Exp(strength*(0.1*random.NormFloat64()-0.05))
	tremble := 0.02 * strength // of the height
	return func(b [4]float64) [4]float64 {
		x, y, w, h := (b[0]+b[2])/2, (b[1]+b[3])/2, (b[2]-b[0])*wider/2, (b[3]-b[1])*taller/2
		b = [4]float64{x - w, y - h, x + w, y + h}
		for k := range b {
			b[k] = min(max(b[k]+random.NormFloat64()*tremble*2*h/[]float64{aspect, 1}[k%2], 0), 1)
		}
		return b
	}
}

// finish moves each label's bias so that a score of one half falls where validation has its best F1.
func (h *trackHead) finish(nets []mlp.Net, validation func() ([]scored, error)) (checkpoint.Weights, error) {
	all, err := validation()
	if err != nil {
		return nil, err
	}
	net := nets[0]
	for label := range rules.NumLabels {
		if h.learned(label) {
			cut := min(max(bestCut(all, label), 0.01), 0.99)
			net[len(net)-1].Bias.Data[label] -= float32(math.Log(cut / (1 - cut)))
		}
	}
	return (&trackhead.Head{Net: net, Scores: h.scores}).Weights(), nil
}

func bestCut(all []scored, label int) float64 {
	order, truths := make([]int, len(all)), 0
	for i := range all {
		order[i], truths = i, truths+int(all[i].truth>>label&1)
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(all[b].scores[label], all[a].scores[label]) })
	// A cut that does little better than always saying yes would only break requirements.
	cut, best, right := 0.5, percent(2*truths, len(all)+truths)+10, 0
	for rank, i := range order {
		right += int(all[i].truth >> label & 1)
		if f1 := percent(2*right, rank+1+truths); f1 > best {
			next := float32(0)
			if rank+1 < len(order) {
				next = all[order[rank+1]].scores[label]
			}
			cut, best = float64(all[i].scores[label]+next)/2, f1
		}
	}
	return cut
}
