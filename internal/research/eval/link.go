package eval

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"roadstream/correct"
	"roadstream/event"
	"roadstream/internal/clip/geom"
	"roadstream/internal/clip/wire"
	"roadstream/internal/formats/road"
	"roadstream/internal/logic/labelset"
	"roadstream/rules"
	"roadstream/tube"
)

// Linking says how boxes become scored tubes.
type Linking struct {
	Corrector *correct.Corrector
	Labels    *rules.Vocabulary // the corrector's; nil is ROAD's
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
	linked, err := inParallel(ctx, len(videos), func(i int) (Tubes, error) {
		tracks, err := how.follow(ctx, videos[i])
		if how.Published {
			return publishedTubes(tracks, classes), err
		}
		return wholeTubes(tracks, classes), err
	})
	if err != nil {
		return nil, err
	}
	return func(video string, class int) []road.ScoredTube {
		return linked[slices.IndexFunc(videos, func(v Video) bool { return v.Truth.Name == video })](video, class)
	}, nil
}

// wholeTubes scores a track for every class at once, while its boxes are in the cache.
func wholeTubes(tracks []track, classes []Class) Tubes {
	scores := make([]float32, len(classes)*len(tracks))
	var scorer spanScorer
	for t := range tracks {
		for c := range classes {
			scores[c*len(tracks)+t] = scorer.score(tracks[t].observations, &classes[c])
		}
		tracks[t].observations = nil
	}
	return func(_ string, class int) []road.ScoredTube {
		tubes := make([]road.ScoredTube, 0, len(tracks))
		for t, score := range scores[class*len(tracks):][:len(tracks)] {
			if !math.IsNaN(float64(score)) {
				tubes = append(tubes, road.ScoredTube{Label: class, Score: score, Frames: tracks[t].frames, Boxes: tracks[t].boxes})
			}
		}
		return tubes
	}
}

func publishedTubes(tracks []track, classes []Class) Tubes {
	return func(_ string, class int) (tubes []road.ScoredTube) {
		var scorer spanScorer
		for _, t := range tracks {
			for span := range t.published(&classes[class]) {
				tubes = append(tubes, t.part(span, class, scorer.score(span, &classes[class])))
			}
		}
		return slices.DeleteFunc(tubes, func(t road.ScoredTube) bool { return math.IsNaN(float64(t.Score)) })
	}
}

// follow returns a video's tracks, in the order in which they start.
func (how Linking) follow(ctx context.Context, v Video) (tracks []track, err error) {
	if len(v.Frames) == 0 {
		return nil, nil
	}
	// An object carries only some of its box's scores, but all of its Broke. The linker does not read
	// that, so here it holds the box's place in the frame.
	var places []string
	var detections []tube.Detection
	var sets []rules.Set // of each detection
	shared := labelset.Pool{}
	var linker tube.Linker // which starts a tube at once, so that no box is left out of the score
	numbers := []int{0}
	frames, _ := v.LookedAt(how.FPS)
	for n := range frames {
		if ctx.Err() != nil {
			break
		}
		for len(numbers) <= n {
			numbers = append(numbers, len(numbers))
		}
		boxes := v.boxesIn(n)
		detections, sets = detections[:0], sets[:0]
		for i := range boxes {
			if i == len(places) {
				places = append(places, strconv.Itoa(i))
			}
			b := &boxes[i]
			corrected, err := how.Corrector.CorrectContext(ctx, b.Scores)
			if err != nil {
				return nil, err
			}
			sets = append(sets, corrected.Labels)
			detections = append(detections, tube.Detection{
				Box:   geom.InShares(b.Corners),
				Score: b.Agentness, Labels: how.forLinker(corrected.Labels), Broke: places[i : i+1],
			})
		}
		events := linker.Step(tube.Frame{Number: n, Offset: float64(n-1) / how.FPS, Detections: detections})
		for _, o := range events[len(events)-1].Objects {
			if o.Tube > len(tracks) {
				tracks = append(tracks, make([]track, o.Tube-len(tracks))...)
			}
			place, _ := strconv.Atoi(o.Broke[0])
			seen := observation{frame: n, box: &boxes[place]}
			if how.Published && how.isROAD() {
				seen.published = shared.Share(labelsOf(o.Labels).Set())
			} else if how.Published {
				seen.published = shared.Share(sets[place])
			}
			tracks[o.Tube-1].extend(seen, o.Box, numbers)
		}
	}
	return tracks, nil
}

func (how Linking) isROAD() bool { return how.Labels == nil || how.Labels == rules.ROAD() }

// forLinker gives another vocabulary's box one of ROAD's agents, as the linker knows no others and
// needs only to tell them apart. Without a group of agents, all boxes are of one kind.
func (how Linking) forLinker(labels rules.Set) rules.Set {
	if how.isROAD() || labels.Len() == 0 {
		return labels
	}
	for label := range labels.All() {
		if how.Labels.Group(label) != rules.Agent.String() {
			continue
		}
		if agent, known := rules.Index(how.Labels.Name(label)); known && labelset.Agents.Has(agent) {
			return rules.Set{}.With(agent)
		}
		return rules.Set{}.With(label % labelset.Agents.Len())
	}
	return rules.Set{}.With(0)
}

func labelsOf(published event.Labels) (set labelset.Mask) {
	for _, names := range [][]string{{published.Agent}, published.Actions, published.Locations} {
		for _, name := range names {
			set |= 1 << labelset.MustIndex(name)
		}
	}
	return set
}
