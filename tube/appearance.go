package tube

import (
	"math"

	"roadstream/event"
	"roadstream/rules"
)

// appearance is what the detector and correction said of a tube's latest box.
type appearance struct {
	box     [4]float32
	score   float32
	flipped mask
	scored  mask                     // the published and flipped labels that have a score
	scores  [rules.NumLabels]float32 // valid for the scored labels
	broke   []string
}

func (a *appearance) record(s *sighting, published mask) {
	for i, corner := range s.box {
		a.box[i] = float32(corner)
	}
	a.score = 0
	if isFinite(float64(s.Score)) {
		a.score = s.Score
	}
	a.flipped, a.scored = maskOf(&s.Flipped), 0
	for label := range (published | a.flipped).all() {
		if label < len(s.Scores) && isFinite(float64(s.Scores[label])) {
			a.scored |= 1 << label
			a.scores[label] = s.Scores[label]
		}
	}
	a.broke = append(a.broke[:0], s.Broke...)
}

func (t *tube) object() event.Object {
	o := event.Object{
		Tube:    t.id,
		Score:   round(float64(t.last.score)),
		Labels:  t.labels.published.labels(),
		Scores:  make(map[string]float64, t.last.scored.len()),
		Flipped: t.last.flipped.names(),
		Broke:   append([]string{}, t.last.broke...),
	}
	for i, corner := range t.last.box {
		o.Box[i] = round(float64(corner))
	}
	for label := range t.last.scored.all() {
		o.Scores[rules.Name(label)] = round(float64(t.last.scores[label]))
	}
	return o
}

// round keeps six decimals, so that 0.7 as a float32 is published as 0.7.
func round(v float64) float64 { return math.Round(v*1e6) / 1e6 }

func isFinite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }
