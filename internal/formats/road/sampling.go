package road

import (
	"iter"
	"math"
	"slices"
)

// FPS is the rate of ROAD's videos, and that at which roadstream samples others by default.
const FPS = 12

const (
	leastEvidence = 6 // frames with boxes; fewer could be evenly spaced by chance
	longestStep   = 2 // seconds; a longer stretch without boxes is an empty road
)

// LookedAt yields the frames of a video that the detector looked at, given those in which it found
// boxes, which ascend. A dump has no line for an empty frame, nor for one that was skipped, so only
// the spacing of the others tells them apart. Sampled is false if no frame seems to have been skipped.
func LookedAt(found []int, fps float64) (frames iter.Seq[int], sampled bool) {
	if len(found) < leastEvidence {
		return framesWhere(found, func(int) bool { return true }), false
	}
	// roadstream takes the frame nearest to each tick, and the later one of a tie.
	tick := func(frame int) float64 { return math.Floor((float64(frame-1) + 0.45) * FPS / fps) }
	onTick := func(frame int) bool { return tick(frame) > tick(frame-1) }
	offTick := slices.ContainsFunc(found, func(frame int) bool { return !onTick(frame) })
	step := usualStep(found)
	switch {
	case fps > FPS && !offTick && step < 1.5*fps/FPS:
		return framesWhere(found, onTick), true
	case step >= 2 && step <= longestStep*fps:
		return framesAtSteps(found, step), true
	}
	return framesWhere(found, func(int) bool { return true }), false
}

// usualStep is the mean of the shortest steps between frames, or 1 if those are the exception.
func usualStep(found []int) float64 {
	steps := make([]int, len(found)-1)
	for i := range steps {
		steps[i] = found[i+1] - found[i]
	}
	shortest, sum, count := slices.Min(steps), 0, 0
	for _, step := range steps {
		if step <= shortest+1 { // a rate that does not divide the video's gives two lengths
			sum, count = sum+step, count+1
		}
	}
	if shortest == 1 || 2*count < len(steps) {
		return 1
	}
	return float64(sum) / float64(count)
}

func framesWhere(found []int, looked func(frame int) bool) iter.Seq[int] {
	return func(yield func(int) bool) {
		for frame := 1; len(found) > 0 && frame <= found[len(found)-1]; frame++ {
			if looked(frame) && !yield(frame) {
				return
			}
		}
	}
}

// framesAtSteps spreads empty frames evenly through each stretch that is longer than a step.
func framesAtSteps(found []int, step float64) iter.Seq[int] {
	return func(yield func(int) bool) {
		previous := found[0] - int(math.Round((math.Floor(float64(found[0]-1)/step)+1)*step))
		for _, next := range found {
			steps := max(1, int(math.Round(float64(next-previous)/step)))
			for i := 1; i <= steps; i++ {
				if frame := previous + (next-previous)*i/steps; frame >= 1 && !yield(frame) {
					return
				}
			}
			previous = next
		}
	}
}
