// Package render draws a run's events on its video.
package render

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"
	"strings"

	"roadstream/event"
)

// Timeline is one run's frame events and gaps, in order.
type Timeline []*event.Event

// Collect returns the last run of a source. If none is named, that is the only one, or the one that
// is called like the video.
func Collect(events iter.Seq2[*event.Event, error], source, video string) (Timeline, error) {
	runs, timelines := map[string]string{}, map[string]Timeline{}
	for e, err := range events {
		if err != nil {
			return nil, err
		}
		if runs[e.Source] != e.Run {
			runs[e.Source], timelines[e.Source] = e.Run, nil
		}
		if wanted := e.Source == cmp.Or(source, video) || len(runs) == 1; wanted && (e.Type == event.Frame || e.State == event.Gap) {
			timelines[e.Source] = append(timelines[e.Source], e)
		}
	}
	sources := slices.Sorted(maps.Keys(runs))
	if source == "" {
		if source = video; len(sources) == 1 {
			source = sources[0]
		}
	}
	if len(sources) > 0 && !slices.Contains(sources, source) {
		return nil, fmt.Errorf("no events are of the source %q; give --source, with one of: %s", source, strings.Join(sources, ", "))
	}
	if len(timelines[source]) == 0 {
		return nil, errors.New("there are no frame events to draw")
	}
	return timelines[source], nil
}

// trailSeconds is how far back a tube's path is drawn.
const trailSeconds = 1

// figure is a tube as it is drawn in one frame.
type figure struct {
	event.Object
	trail [][4]float64 // its boxes, newest first
}

// at returns the tubes in a frame. Between two sampled frames, boxes glide from one to the next.
func (t Timeline) at(frame int) (figures []figure) {
	next, _ := slices.BinarySearchFunc(t, frame+1, func(e *event.Event, n int) int { return cmp.Compare(e.Frame, n) })
	if next == 0 || next < len(t) && t[next].State == event.Gap && frame >= t[next].FirstFrame {
		return nil
	}
	now := t[next-1]
	if frame-now.Frame > t.stepAround(next-1) { // the events were filtered, or stop before the video
		return nil
	}
	for _, object := range now.Objects {
		f := figure{Object: object}
		if later, stays := boxOf(object.Tube, t[min(next, len(t)-1)]); stays && next < len(t) && t[next].Frame-now.Frame <= t.stepAround(next-1)+1 {
			share := float64(frame-now.Frame) / float64(t[next].Frame-now.Frame)
			for k := range f.Box {
				f.Box[k] += share * (later[k] - f.Box[k])
			}
		}
		f.trail = append(f.trail, f.Box)
		for i := next - 1; i >= 0 && now.Offset-t[i].Offset <= trailSeconds; i-- {
			if box, seen := boxOf(object.Tube, t[i]); seen {
				f.trail = append(f.trail, box)
			}
		}
		figures = append(figures, f)
	}
	return figures
}

// stepAround is the shortest distance between sampled frames near one of them.
func (t Timeline) stepAround(i int) int {
	step := math.MaxInt
	for k := max(i-8, 1); k < min(i+8, len(t)); k++ {
		step = min(step, t[k].Frame-t[k-1].Frame)
	}
	if len(t) == 1 {
		return 0
	}
	return step
}

func boxOf(tube int, e *event.Event) (box [4]float64, seen bool) {
	for i := range e.Objects {
		if e.Objects[i].Tube == tube {
			return e.Objects[i].Box, true
		}
	}
	return box, false
}
