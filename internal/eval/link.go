package eval

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"roadstream/correct"
	"roadstream/event"
	"roadstream/internal/road"
	"roadstream/internal/wire"
	"roadstream/rules"
	"roadstream/tube"
)

// Linking says how boxes become scored tubes.
type Linking struct {
	Corrector *correct.Corrector
	FPS       float64

	// Published gives a class a tube for each interval in which it was published. Otherwise a linked
	// tube stands for every class, over its whole length.
	Published bool
}

// Link corrects and links the boxes as the pipeline would, and returns the tubes.
func Link(ctx context.Context, videos []Video, classes []Class, how Linking) (Tubes, error) {
	for _, v := range videos {
		for _, f := range v.Frames {
			if len(f.Boxes) > wire.MaxBoxes {
				return nil, fmt.Errorf("frame %d of %s has %d boxes; the limit for linking is %d", f.Number, v.Truth.Name, len(f.Boxes), wire.MaxBoxes)
			}
		}
	}
	linked, err := inParallel(ctx, len(videos), func(i int) []track { return how.follow(ctx, videos[i]) })
	if err != nil {
		return nil, err
	}
	return func(video string, class int) (tubes []road.ScoredTube) {
		var scores []float32
		for _, t := range linked[slices.IndexFunc(videos, func(v Video) bool { return v.Truth.Name == video })] {
			for span := range t.spans(&classes[class], how.Published) {
				scores = scores[:0]
				for _, s := range span {
					if score := classes[class].score(s.box); !math.IsNaN(float64(score)) {
						scores = append(scores, score)
					}
				}
				if len(scores) > 0 {
					tubes = append(tubes, t.part(span, class, bestQuarter(scores)))
				}
			}
		}
		return tubes
	}, nil
}

// follow returns a video's tracks, in the order in which they start.
func (how Linking) follow(ctx context.Context, v Video) (tracks []track) {
	if len(v.Frames) == 0 {
		return nil
	}
	// An object carries only some of its box's scores, but all of its Broke. The linker does not read
	// that, so here it holds the box's place in the frame.
	var places []string
	var detections []tube.Detection
	var linker tube.Linker
	for n := 1; n <= v.Frames[len(v.Frames)-1].Number && ctx.Err() == nil; n++ {
		boxes := v.boxesIn(n)
		detections = detections[:0]
		for i := range boxes {
			if i == len(places) {
				places = append(places, strconv.Itoa(i))
			}
			b := &boxes[i]
			detections = append(detections, tube.Detection{
				Box:   [4]float32{b.Corners[0] / road.Width, b.Corners[1] / road.Height, b.Corners[2] / road.Width, b.Corners[3] / road.Height},
				Score: b.Agentness, Labels: how.Corrector.Correct(b.Scores[:]).Labels, Broke: places[i : i+1],
			})
		}
		events := linker.Step(tube.Frame{Number: n, Offset: float64(n-1) / how.FPS, Detections: detections})
		for _, o := range events[len(events)-1].Objects {
			if o.Tube > len(tracks) {
				tracks = append(tracks, make([]track, o.Tube-len(tracks))...)
			}
			place, _ := strconv.Atoi(o.Broke[0])
			tracks[o.Tube-1].extend(sighting{n, &boxes[place], labelsOf(o.Labels)}, o.Box)
		}
	}
	return tracks
}

func labelsOf(published event.Labels) (set labelSet) {
	for _, names := range [][]string{{published.Agent}, published.Actions, published.Locations} {
		for _, name := range names {
			label, _ := rules.Index(name)
			set |= 1 << label
		}
	}
	return set
}

// bestQuarter returns the mean of the highest quarter of the scores, rounded up. It reorders them.
func bestQuarter(scores []float32) float32 {
	slices.Sort(scores)
	best := scores[len(scores)*3/4:]
	var sum float64
	for _, score := range best {
		sum += float64(score)
	}
	return float32(sum / float64(len(best)))
}
