package eval

import (
	"cmp"
	"context"
	"slices"

	"roadstream/internal/road"
)

// Tubes returns a new list of a video's scored tubes for one class. It is called concurrently.
type Tubes func(video string, class int) []road.ScoredTube

// GivenTubes serves each video's tubes from a list.
func GivenTubes(videos map[string][]road.ScoredTube) Tubes {
	return func(video string, class int) (tubes []road.ScoredTube) {
		for _, t := range videos[video] {
			if t.Label == class {
				tubes = append(tubes, t)
			}
		}
		return tubes
	}
}

// VideoAP returns each class's AP on the true tubes, at VideoIoUs.
func VideoAP(ctx context.Context, videos []Video, classes []Class, tubes Tubes) ([]AP, error) {
	return inParallel(ctx, len(classes), func(class int) AP {
		truths, count := make([][]*road.Tube, len(videos)), 0
		for i, v := range videos {
			for t := range v.Truth.Tubes {
				if truth := &v.Truth.Tubes[t]; truth.Label == class {
					truths[i], count = append(truths[i], truth), count+1
				}
			}
		}
		if count == 0 {
			return AP{}
		}
		var verdicts []verdict
		for i, v := range videos {
			verdicts = judgeTubes(verdicts, tubes(v.Truth.Name, class), truths[i])
		}
		return averagePrecision(verdicts, count)
	})
}

func judgeTubes(verdicts []verdict, found []road.ScoredTube, truths []*road.Tube) []verdict {
	order := make([]int, len(found))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(found[b].Score, found[a].Score), a-b) })

	j := judge{ious: VideoIoUs}
	j.reset(len(truths))
	for _, f := range order {
		for i, truth := range truths {
			j.overlaps[i] = tubeOverlap(&found[f], truth, j.ious[0])
		}
		verdicts = append(verdicts, j.rule(found[f].Score))
	}
	return verdicts
}
