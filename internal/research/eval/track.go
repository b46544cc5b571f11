package eval

import (
	"iter"
	"math"
	"slices"

	"roadstream/internal/clip/geom"
	"roadstream/internal/formats/road"
	"roadstream/rules"
)

// track is all that the linker said of one tube.
type track struct {
	observations []observation
	frames       []int // from the first observation to the last, with no gap
	boxes        [][4]float32
}

type observation struct {
	frame     int
	box       *Box
	published *rules.Set // nil unless Linking.Published
}

// extend adds an observation whose published box is shown, from 0 to 1, and interpolates the gap before it.
// Its frames are a part of numbers, which counts from 0, so that all of a video's tracks share them.
func (t *track) extend(s observation, shown [4]float64, numbers []int) {
	to := inPixels(shown)
	from, steps := to, 1
	if last := len(t.frames) - 1; last >= 0 {
		from, steps = geom.Float64(t.boxes[last]), s.frame-t.frames[last]
	}
	for step := 1; step <= steps; step++ {
		var box [4]float32
		for i := range box {
			box[i] = float32(from[i] + (to[i]-from[i])*float64(step)/float64(steps))
		}
		t.boxes = append(t.boxes, box)
	}
	t.frames = numbers[s.frame+1-len(t.boxes) : s.frame+1]
	t.observations = append(t.observations, s)
}

// published yields each run of observations in which the class was published.
func (t *track) published(class *Class) iter.Seq[[]observation] {
	return func(yield func([]observation) bool) {
		start := 0
		for end := 0; end <= len(t.observations); end++ {
			if end < len(t.observations) && class.in(t.observations[end].published.Has) {
				continue
			}
			if end > start && !yield(t.observations[start:end]) {
				return
			}
			start = end + 1
		}
	}
}

// part returns the stretch of the track that a span of its observations covers.
func (t *track) part(span []observation, class int, score float32) road.ScoredTube {
	from, to := span[0].frame-t.frames[0], span[len(span)-1].frame-t.frames[0]+1
	return road.ScoredTube{Label: class, Score: score, Frames: t.frames[from:to], Boxes: t.boxes[from:to]}
}

// spanScorer scores one stretch of a track after another, in the same memory.
type spanScorer struct{ scores []float32 }

// score is the mean of the best quarter of a class's scores, rounded up, or NaN if there are none.
func (s *spanScorer) score(span []observation, class *Class) float32 {
	if len(span) == 1 {
		return class.score(span[0].box)
	}
	s.scores = s.scores[:0]
	for i := range span {
		if score := class.score(span[i].box); !math.IsNaN(float64(score)) {
			s.scores = append(s.scores, score)
		}
	}
	from := len(s.scores) * 3 / 4
	slices.Sort(s.scores)
	var sum float64
	for _, score := range s.scores[from:] {
		sum += float64(score)
	}
	return float32(sum / float64(len(s.scores)-from))
}
