package tube

import "math"

const (
	// Log odds that a box belongs to a tube rather than to a newcomer.
	perfectOdds = 13.0 // when it is just where a certain forecast put it
	absenceCost = 1.0  // taken off for each second that the tube has gone unseen

	// Errors follow Student's t with this many degrees of freedom, because occlusion and the
	// frame's edge cut boxes by far more than a Gaussian allows.
	freedom = 6.0

	// A box that covers the forecast is worth linking however vague that was, as at 1 frame/s.
	overlapWorth = 4.0
	minOverlap   = 0.5 // IoU
)

// forecast is where a tube's next box should be, and how surely.
type forecast struct {
	box       box
	shape     shape
	precision [4]float64
	peak      float64 // the log odds of the best possible box
	reach     float64 // the squared Mahalanobis distance at which they fall to 0
	agent     int
}

// newForecast allows for an unknown shift of the picture, with the given variance in x and y.
func newForecast(t *tube, shift [2]float64) forecast {
	f := forecast{box: t.motion.box().clipped(), agent: t.labels.published.agent()}
	f.shape = f.box.shape()
	vagueness := 1.0
	for i, extra := range [4]float64{shift[0], shift[1]} {
		f.precision[i] = 1 / (t.motion.spread(i) + extra)
		vagueness *= t.motion.spread(i) / t.motion.noise(i)
	}
	f.peak = perfectOdds - absenceCost*t.unseen - math.Log(vagueness)/2
	f.reach = freedom * math.Expm1(2*f.peak/(freedom+4))
	return f
}

// worth is the gain from linking s, or 0 if it must not be linked. A box that is background, or
// names another agent, has only its overlap to speak for it.
func (f *forecast) worth(s *sighting) float64 {
	worth := overlapWorth * max(iou(&f.box, &s.box)-minOverlap, 0)
	if !s.labels.has(f.agent) {
		return worth
	}
	var distance float64
	for i, v := range &s.shape {
		distance += square(v-f.shape[i]) * f.precision[i]
	}
	if distance < f.reach {
		// Small newcomers are common, so a box smaller than expected is the less likely to be ours.
		smaller := max(f.shape.bulk()/s.shape.bulk(), 1)
		worth += max(f.peak-(freedom+4)/2*math.Log1p(distance/freedom)-2*math.Log(smaller), 0)
	}
	return worth
}
