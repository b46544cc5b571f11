package tube

import "roadstream/internal/clip/assign"

// matcher pairs a frame's boxes with tubes. Its fields are only working memory.
type matcher struct {
	solver    assign.Solver
	tubes     []*tube
	forecasts []forecast // one for each of tubes
	boxes     []*candidate
	affinity  []float64 // boxes × tubes
}

// match sets the tubes' match and the candidates' taken.
func (m *matcher) match(tubes []*tube, candidates []candidate, camera *camera, dt float64) {
	// A trial pairing shows how the camera moved.
	m.pair(tubes, candidates, true, camera.variance())
	shiftVar := camera.compensate(tubes, dt)
	for _, t := range tubes {
		if t.match != nil {
			t.match.taken, t.match = false, nil
		}
	}
	// Confident boxes choose first, as in ByteTrack (Zhang et al., 2022).
	m.pair(tubes, candidates, true, shiftVar)
	m.pair(tubes, candidates, false, shiftVar)
}

// pair gives the tubes that have no box the labelled boxes, or the others, so that the total affinity is greatest.
func (m *matcher) pair(tubes []*tube, candidates []candidate, labelled bool, shift [2]float64) {
	m.tubes, m.forecasts, m.boxes, m.affinity = m.tubes[:0], m.forecasts[:0], m.boxes[:0], m.affinity[:0]
	for _, t := range tubes {
		if t.match == nil {
			m.tubes, m.forecasts = append(m.tubes, t), append(m.forecasts, newForecast(t, shift))
		}
	}
	for i := range candidates {
		if c := &candidates[i]; (c.labels != 0) == labelled {
			m.boxes = append(m.boxes, c)
			for j := range m.forecasts {
				m.affinity = append(m.affinity, m.forecasts[j].affinity(c))
			}
		}
	}
	for i, j := range m.solver.Best(m.affinity, len(m.boxes), len(m.tubes)) {
		if j >= 0 {
			m.tubes[j].match, m.boxes[i].taken = m.boxes[i], true
		}
	}
}
