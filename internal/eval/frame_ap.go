package eval

import (
	"context"
	"slices"

	"roadstream/correct"
	"roadstream/internal/road"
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
	// Verdicts are held for only so many classes at once.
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
	done, err := inParallel(ctx, len(jobs), func(i int) []tally {
		scorer := frameScorer{judge: judge{ious: FrameIoUs}}
		tallies := make([]tally, len(classes))
		for _, truth := range jobs[i].frames {
			scorer.load(jobs[i].video.boxesIn(truth.Number), corrector)
			for c := range classes {
				scorer.score(&classes[c], truth.Boxes, &tallies[c])
			}
		}
		return tallies
	})
	if err != nil {
		return nil, err
	}
	return inParallel(ctx, len(classes), func(c int) AP {
		parts, truths := make([][]verdict, len(done)), 0
		for i, tallies := range done {
			parts[i], truths = tallies[c].verdicts, truths+tallies[c].truths
		}
		return averagePrecision(slices.Concat(parts...), truths)
	})
}

// tally is one class's record over some frames.
type tally struct {
	verdicts []verdict
	truths   int
}

// frameScorer judges one frame after another, in the same memory.
type frameScorer struct {
	boxes   []Box
	corners []corners // of each box

	// rivals lists the boxes that each box suppresses. They are the same for every class, and found when first needed.
	rivals     [][]int
	knowRivals []bool

	ranking []candidate
	beaten  []bool
	truths  []corners
	judge   judge
}

type candidate struct {
	score float32
	box   int32
}

func (s *frameScorer) load(boxes []Box, corrector *correct.Corrector) {
	s.boxes, s.corners = append(s.boxes[:0], boxes...), s.corners[:0]
	for i := range s.boxes {
		b := &s.boxes[i]
		s.corners = append(s.corners, widen(&b.Corners))
		if corrector != nil {
			corrector.Apply(b.Scores[:], corrector.Correct(b.Scores[:]))
		}
	}
	s.rivals = slices.Grow(s.rivals[:0], len(boxes))[:len(boxes)]
	s.knowRivals = append(s.knowRivals[:0], make([]bool, len(boxes))...)
}

func (s *frameScorer) rivalsOf(box int32) []int {
	if !s.knowRivals[box] {
		s.knowRivals[box], s.rivals[box] = true, s.rivals[box][:0]
		for other := range s.corners {
			if a, b := &s.corners[box], &s.corners[other]; !apart(a, b) && iou(a, b, 0) > suppressIoU {
				s.rivals[box] = append(s.rivals[box], other)
			}
		}
	}
	return s.rivals[box]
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
			s.truths = append(s.truths, inPixels(&truths[i].Corners))
		}
	}
	into.truths += len(s.truths)
	s.judge.reset(len(s.truths))
	s.beaten = append(s.beaten[:0], make([]bool, len(s.boxes))...)

	kept := 0
	for _, c := range s.rank(class) {
		if s.beaten[c.box] {
			continue
		}
		for i := range s.truths {
			s.judge.overlaps[i] = iou(&s.corners[c.box], &s.truths[i], 0)
		}
		into.verdicts = append(into.verdicts, s.judge.rule(c.score))
		if kept++; kept == maxPerFrame {
			break
		}
		for _, rival := range s.rivalsOf(c.box) {
			s.beaten[rival] = true
		}
	}
}
