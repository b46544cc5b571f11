package tube

import (
	"math"

	"roadstream/event"
	"roadstream/internal/logic/labelset"
	"roadstream/rules"
)

// latestBox is what the detector and correction gave for a tube's latest box.
type latestBox struct {
	box                 [4]float32
	score               float32
	distance, ttc, miss float32
	flipped             labelset.Mask
	scored              labelset.Mask            // the published and flipped labels that have a score
	scores              [rules.NumLabels]float32 // valid for the scored labels
	broke               []string
}

func (a *latestBox) record(c *candidate, published labelset.Mask) {
	for i, corner := range c.box {
		a.box[i] = float32(corner)
	}
	a.score = 0
	if isFinite(float64(c.Score)) {
		a.score = c.Score
	}
	a.distance, a.ttc, a.miss = measure(c.Distance), measure(c.TTC), measure(c.Miss)
	a.flipped, a.scored = labelset.MaskOf(&c.Flipped)&labelset.All, 0
	for label := range (published | a.flipped).All() {
		if label < len(c.Scores) && isFinite(float64(c.Scores[label])) {
			a.scored |= 1 << label
			a.scores[label] = c.Scores[label]
		}
	}
	a.broke = append(a.broke[:0], c.Broke...)
}

func (t *tube) object() event.Object {
	o := event.Object{
		Tube:     t.id,
		Score:    round(float64(t.last.score)),
		Labels:   eventLabels(t.labels.published),
		Distance: hundredths(t.last.distance),
		TTC:      hundredths(t.last.ttc),
		Miss:     hundredths(t.last.miss),
		Scores:   make(map[string]float64, t.last.scored.Len()),
		Flipped:  t.last.flipped.Names(),
		Broke:    append([]string{}, t.last.broke...),
	}
	for i, corner := range t.last.box {
		o.Box[i] = round(float64(corner))
	}
	for label := range t.last.scored.All() {
		o.Scores[rules.Name(label)] = round(float64(t.last.scores[label]))
	}
	return o
}

func eventLabels(m labelset.Mask) event.Labels {
	return event.Labels{Agent: rules.Name(m.Agent()), Actions: (m & labelset.Actions).Names(), Locations: (m & labelset.Locations).Names()}
}

// round keeps six decimals, so that 0.7 as a float32 is published as 0.7.
func round(v float64) float64 { return math.Round(v*1e6) / 1e6 }

// measure is 0, for unknown, unless v is a finite number above 0.
func measure(v float32) float32 {
	if v > 0 && isFinite(float64(v)) {
		return v
	}
	return 0
}

// hundredths never rounds a known measure down to 0, which would make it unknown.
func hundredths(v float32) float64 {
	if v == 0 {
		return 0
	}
	return max(math.Round(float64(v)*100), 1) / 100
}

func isFinite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }
