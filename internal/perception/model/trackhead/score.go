package trackhead

import (
	"cmp"
	"slices"

	"roadstream/internal/clip/geom"
	"roadstream/internal/clip/wire"
	"roadstream/internal/perception/nn/mlp"
	"roadstream/rules"
)

// Score fills in the head's labels for every box of a clip. Aspect is the frames' width over their height.
func (h *Head) Score(frames []wire.Frame, aspect float64) {
	for _, t := range follow(frames, aspect) {
		learned := h.Scores.Row(t.agent)
		if !slices.Contains(learned, 1) {
			continue
		}
		logits := h.Net.Apply(Features(t.agent, t.samples, aspect))
		for _, box := range t.boxes {
			for label := Agents; label < rules.NumLabels; label++ {
				if learned[label] != 0 {
					// The agent's score caps the others, or a weak box would stop being background.
					box.Scores[label] = min(mlp.Sigmoid(logits[label]), box.Scores[t.agent])
				}
			}
		}
	}
}

type track struct {
	agent   int
	samples []Sample
	boxes   []*wire.Box
}

// follow chains each box to the most similar in the neighbouring frames.
// The boxes with the most agentness choose first.
func follow(frames []wire.Frame, aspect float64) (tracks []track) {
	type place struct{ frame, box int }
	at := func(p place) *wire.Box { return &frames[p.frame].Seen.Boxes[p.box] }
	var places []place
	for f := range frames {
		for b := range frames[f].Seen.Boxes {
			places = append(places, place{f, b})
		}
	}
	slices.SortStableFunc(places, func(a, b place) int { return cmp.Compare(at(b).Agentness, at(a).Agentness) })
	taken := map[place]bool{}
	for _, seed := range places {
		if taken[seed] {
			continue
		}
		taken[seed] = true
		agent, chain := at(seed).Agent(), []place{seed}
		for _, step := range []int{1, -1} {
			for f, last := seed.frame+step, seed; f >= 0 && f < len(frames); f += step {
				next, best := last, minSimilarity
				for b := range frames[f].Seen.Boxes {
					if p := (place{f, b}); !taken[p] && at(p).Agent() == agent {
						if s := similarity(at(last), at(p), aspect); s > best {
							next, best = p, s
						}
					}
				}
				if next != last {
					chain, taken[next], last = append(chain, next), true, next
				}
			}
		}
		slices.SortFunc(chain, func(a, b place) int { return a.frame - b.frame })
		t := track{agent: agent}
		for _, p := range chain {
			t.boxes = append(t.boxes, at(p))
			t.samples = append(t.samples, Sample{frames[p.frame].At.Offset, geom.Float64(at(p).Corners)})
		}
		tracks = append(tracks, t)
	}
	return tracks
}

const minSimilarity = 0.3

// similarity is the IoU of two boxes, each widened by a fifth of its height on both sides, since a
// walker can move by their own width between frames. A higher agentness in b adds a little.
func similarity(a, b *wire.Box, aspect float64) float64 {
	widened := func(c [4]float32) geom.Box[float64] {
		margin := 0.2 * float64(c[3]-c[1]) / aspect
		return geom.Box[float64]{float64(c[0]) - margin, float64(c[1]), float64(c[2]) + margin, float64(c[3])}
	}
	return widened(a.Corners).IoU(widened(b.Corners)) * (0.75 + 0.25*float64(b.Agentness))
}
