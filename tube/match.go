package tube

import "roadstream/internal/assign"

var otherAgent, minBackgroundIoU, missCost = 5.0, 0.5, 0.0

type matcher struct {
	solver    assign.Solver
	forecasts []forecast
	boxes     []*sighting
	gain      []float64
}

func (m *matcher) match(tubes []*tube, sightings []sighting) {
	m.forecasts = m.forecasts[:0]
	for _, t := range tubes {
		m.forecasts = append(m.forecasts, t.motion.forecast())
	}
	m.round(tubes, sightings, true)
	m.round(tubes, sightings, false)
}

func (m *matcher) round(tubes []*tube, sightings []sighting, labelled bool) {
	m.boxes, m.gain = m.boxes[:0], m.gain[:0]
	for i := range sightings {
		s := &sightings[i]
		if (s.labels != 0) != labelled {
			continue
		}
		m.boxes = append(m.boxes, s)
		shape := s.box.shape()
		for j, t := range tubes {
			var gain float64
			if f := &m.forecasts[j]; labelled {
				gain = f.logOdds(&shape) - missCost*t.unseen
				if s.labels.agent() != t.labels.published.agent() {
					gain -= otherAgent
				}
			} else if t.match == nil {
				if gain = iou(&f.box, &s.box); gain < minBackgroundIoU {
					gain = 0
				}
			}
			m.gain = append(m.gain, gain)
		}
	}
	for i, j := range m.solver.Best(m.gain, len(m.boxes), len(tubes)) {
		if j >= 0 {
			tubes[j].match, m.boxes[i].taken = m.boxes[i], true
		}
	}
}
