package eval

import (
	"iter"

	"roadstream/internal/road"
)

// track is all that the linker said of one tube.
type track struct {
	sightings []sighting
	frames    []int // from the first sighting to the last, with no gap
	boxes     [][4]float32
}

type sighting struct {
	frame     int
	box       *Box
	published labelSet
}

// labelSet has label i in bit i.
type labelSet uint64

func (s labelSet) has(label int) bool { return s>>label&1 != 0 }

// extend adds a sighting whose published box is shown, from 0 to 1, and interpolates the gap before it.
// Its frames are a part of numbers, which counts from 0, so that all of a video's tracks share them.
func (t *track) extend(s sighting, shown [4]float64, numbers []int) {
	to := inPixels(&shown)
	from, steps := to, 1
	if last := len(t.frames) - 1; last >= 0 {
		from, steps = widen(&t.boxes[last]), s.frame-t.frames[last]
	}
	for step := 1; step <= steps; step++ {
		var box [4]float32
		for i := range box {
			box[i] = float32(from[i] + (to[i]-from[i])*float64(step)/float64(steps))
		}
		t.boxes = append(t.boxes, box)
	}
	t.frames = numbers[s.frame+1-len(t.boxes) : s.frame+1]
	t.sightings = append(t.sightings, s)
}

// published yields each run of sightings in which the class was published.
func (t *track) published(class *Class) iter.Seq[[]sighting] {
	return func(yield func([]sighting) bool) {
		start := 0
		for end := 0; end <= len(t.sightings); end++ {
			if end < len(t.sightings) && class.in(t.sightings[end].published.has) {
				continue
			}
			if end > start && !yield(t.sightings[start:end]) {
				return
			}
			start = end + 1
		}
	}
}

// part returns the stretch of the track that a span of its sightings covers.
func (t *track) part(span []sighting, class int, score float32) road.ScoredTube {
	from, to := span[0].frame-t.frames[0], span[len(span)-1].frame-t.frames[0]+1
	return road.ScoredTube{Label: class, Score: score, Frames: t.frames[from:to], Boxes: t.boxes[from:to]}
}
