package eval

import (
	"cmp"
	"context"
	"slices"

	"roadstream/correct"
	"roadstream/internal/clip/geom"
	"roadstream/internal/formats/road"
	"roadstream/rules"
)

// Each frame's detections of a class are filtered as in ROAD's published results.
const (
	minScore    = 0.025
	suppressIoU = 0.5
	maxPerFrame = 10
)

const framesPerJob = 256

// FrameAP returns each class's AP on the annotated frames, at FrameIoUs.
func FrameAP(ctx context.Context, videos []Video, classes []Class) ([]AP, error) {
	var aps []AP
	// Matches are held for only so many classes at once.
	for some := range slices.Chunk(classes, rules.NumLabels) {
		more, err := frameAP(ctx, videos, some, nil)
		if err != nil {
			return nil, err
		}
		aps = append(aps, more...)
	}
	return aps, nil
}

// frameAP scores the boxes as they would be after correction, if there is a corrector.
func frameAP(ctx context.Context, videos []Video, classes []Class, corrector *correct.Corrector) ([]AP, error) {
	type job struct {
		video  Video
		frames []road.Frame
	}
	var jobs []job
	for _, v := range videos {
		for frames := range slices.Chunk(v.Truth.Frames, framesPerJob) {
			jobs = append(jobs, job{v, frames})
		}
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	done, err := inParallel(ctx, len(jobs), func(i int) []tally {
		scorer := frameScorer{matcher: matcher{ious: FrameIoUs}}
		tallies := make([]tally, len(classes))
		for _, truth := range jobs[i].frames {
			if err := scorer.load(ctx, jobs[i].video.boxesIn(truth.Number), corrector); err != nil {
				fail(err)
				return nil
			}
			for c := range classes {
				scorer.score(&classes[c], truth.Boxes, &tallies[c])
			}
		}
		return tallies
	})
	if err := cmp.Or(context.Cause(ctx), err); err != nil {
		return nil, err
	}
	return inParallel(ctx, len(classes), func(c int) AP {
		parts, truths := make([][]match, len(done)), 0
		for i, tallies := range done {
			parts[i], truths = tallies[c].matches, truths+tallies[c].truths
		}
		return averagePrecision(slices.Concat(parts...), truths)
	})
}

// tally is one class's record over some frames.
type tally struct {
	matches []match
	truths  int
}

// frameScorer scores one frame after another, in the same memory.
type frameScorer struct {
	boxes     []Box
	corners   []pixelBox // of each box
	corrected []float32  // their scores, since those of the dump must stay

	// overlapping lists the boxes that each box suppresses. They are the same for every class, and found when first needed.
	overlapping    [][]int
	hasOverlapping []bool

	ranking    []candidate
	suppressed []bool
	truths     []pixelBox
	matcher    matcher
}

type candidate struct {
	score float32
	box   int32
}

func (s *frameScorer) load(ctx context.Context, boxes []Box, corrector *correct.Corrector) error {
	s.boxes, s.corners, s.corrected = append(s.boxes[:0], boxes...), s.corners[:0], s.corrected[:0]
	for i := range s.boxes {
		b := &s.boxes[i]
		s.corners = append(s.corners, geom.Float64(b.Corners))
		if corrector != nil {
			s.corrected = append(s.corrected, b.Scores...)
			b.Scores = s.corrected[len(s.corrected)-len(b.Scores):]
			result, err := corrector.CorrectContext(ctx, b.Scores)
			if err != nil {
				return err
			}
			corrector.Apply(b.Scores, result)
		}
	}
	s.overlapping = slices.Grow(s.overlapping[:0], len(boxes))[:len(boxes)]
	s.hasOverlapping = append(s.hasOverlapping[:0], make([]bool, len(boxes))...)
	return nil
}

func (s *frameScorer) overlappingOf(box int32) []int {
	if !s.hasOverlapping[box] {
		s.hasOverlapping[box], s.overlapping[box] = true, s.overlapping[box][:0]
		for other := range s.corners {
			if s.corners[box].IoU(s.corners[other]) > suppressIoU {
				s.overlapping[box] = append(s.overlapping[box], other)
			}
		}
	}
	return s.overlapping[box]
}

// rank lists the boxes that score enough, best first.
func (s *frameScorer) rank(class *Class) []candidate {
	ranking := s.ranking[:0]
	for i := range s.boxes {
		if score := class.score(&s.boxes[i]); score > minScore {
			// At a frame's few dozen boxes, insertion beats the library's sort.
			ranking = append(ranking, candidate{})
			at := len(ranking) - 1
			for ; at > 0 && ranking[at-1].score < score; at-- {
				ranking[at] = ranking[at-1]
			}
			ranking[at] = candidate{score, int32(i)}
		}
	}
	s.ranking = ranking
	return ranking
}

func (s *frameScorer) score(class *Class, truths []road.Box, into *tally) {
	s.truths = s.truths[:0]
	for i := range truths {
		if class.in(truths[i].Has) {
			s.truths = append(s.truths, inPixels(truths[i].Corners))
		}
	}
	into.truths += len(s.truths)
	s.matcher.reset(len(s.truths))
	s.suppressed = append(s.suppressed[:0], make([]bool, len(s.boxes))...)

	kept := 0
	for _, c := range s.rank(class) {
		if s.suppressed[c.box] {
			continue
		}
		for i := range s.truths {
			s.matcher.overlaps[i] = s.corners[c.box].IoU(s.truths[i])
		}
		into.matches = append(into.matches, s.matcher.assign(c.score))
		kept++
		if kept == maxPerFrame {
			break
		}
		for _, other := range s.overlappingOf(c.box) {
			s.suppressed[other] = true
		}
	}
}
