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
	done, err := inParallel(ctx, len(jobs), func(i int) ([]tally, error) {
		scorer := frameScorer{matcher: matcher{ious: FrameIoUs}}
		tallies := make([]tally, len(classes))
		for _, truth := range jobs[i].frames {
			if err := scorer.load(ctx, jobs[i].video.boxesIn(truth.Number), corrector); err != nil {
				return nil, err
			}
			for c := range classes {
				scorer.score(&classes[c], truth.Boxes, &tallies[c])
			}
		}
		return tallies, nil
	})
	if err != nil {
		return nil, err
	}
	return inParallel(ctx, len(classes), func(c int) (AP, error) {
		parts, truths := make([][]match, len(done)), 0
		for i, tallies := range done {
			parts[i], truths = tallies[c].matches, truths+tallies[c].truths
		}
		return averagePrecision(slices.Concat(parts...), truths), nil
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
	corrected []float32 // their scores, since those of the dump must stay

	ranking      []candidate
	truths, kept []pixelBox
	matcher      matcher
}

type candidate struct {
	score float32
	box   int
}

func (s *frameScorer) load(ctx context.Context, boxes []Box, corrector *correct.Corrector) error {
	s.boxes, s.corrected = append(s.boxes[:0], boxes...), s.corrected[:0]
	for i := 0; corrector != nil && i < len(boxes); i++ {
		b := &s.boxes[i]
		s.corrected = append(s.corrected, b.Scores...)
		b.Scores = s.corrected[len(s.corrected)-len(b.Scores):]
		result, err := corrector.CorrectContext(ctx, b.Scores)
		if err != nil {
			return err
		}
		corrector.Apply(b.Scores, result)
	}
	return nil
}

// rank lists the boxes that score enough, best first.
func (s *frameScorer) rank(class *Class) []candidate {
	s.ranking = s.ranking[:0]
	for i := range s.boxes {
		if score := class.score(&s.boxes[i]); score > minScore {
			s.ranking = append(s.ranking, candidate{score, i})
		}
	}
	slices.SortStableFunc(s.ranking, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
	return s.ranking
}

func (s *frameScorer) score(class *Class, truths []road.Box, into *tally) {
	s.truths, s.kept = s.truths[:0], s.kept[:0]
	for i := range truths {
		if class.in(truths[i].Has) {
			s.truths = append(s.truths, inPixels(truths[i].Corners))
		}
	}
	into.truths += len(s.truths)
	s.matcher.reset(len(s.truths))
	for _, c := range s.rank(class) {
		box := geom.Float64(s.boxes[c.box].Corners)
		if slices.ContainsFunc(s.kept, func(better pixelBox) bool { return better.IoU(box) > suppressIoU }) {
			continue
		}
		for i, truth := range s.truths {
			s.matcher.overlaps[i] = box.IoU(truth)
		}
		into.matches, s.kept = append(into.matches, s.matcher.assign(c.score)), append(s.kept, box)
		if len(s.kept) == maxPerFrame {
			break
		}
	}
}
