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
	"roadstream/internal/media/decode"
	"roadstream/internal/watch/incident"
)

// Timeline is one run's frame events and gaps, in order, and its incidents.
type Timeline struct {
	Setup *event.Setup // nil if the run's first event is absent

	frames    []*event.Event
	incidents map[int][]*incident.Incident // by tube; our own car's are under 0
	collector incident.Collector
}

func (t *Timeline) add(e *event.Event) {
	t.Setup = cmp.Or(t.Setup, e.Setup)
	t.addFrame(e)
	if found := t.collector.Add(e); found != nil && found.Raised == e {
		if t.incidents == nil {
			t.incidents = map[int][]*incident.Incident{}
		}
		t.incidents[found.Tube] = append(t.incidents[found.Tube], found)
	}
}

// addFrame keeps only what is drawn, since a long drive has many frames.
func (t *Timeline) addFrame(e *event.Event) {
	if e.Type != event.Frame && e.State != event.Gap {
		return
	}
	for i := range e.Objects {
		object := &e.Objects[i]
		object.Scores, object.Flipped, object.Broke = nil, nil, nil
	}
	t.frames = append(t.frames, e)
}

func (t Timeline) last() *event.Event { return t.frames[len(t.frames)-1] }

// numbered gives a frame that was found by its offset the number that the events have for it.
func (t Timeline) numbered(frame decode.Frame) decode.Frame {
	if len(t.frames) > 0 {
		next, _ := slices.BinarySearchFunc(t.frames, frame.Offset+1e-3, func(e *event.Event, offset float64) int { return cmp.Compare(e.Offset, offset) })
		before := t.frames[max(next-1, 0)]
		frame.Number = before.Frame + int(math.Round((frame.Offset-before.Offset)*t.Setup.FPS))
		if next > 0 && next < len(t.frames) { // the rate may vary
			frame.Number = min(frame.Number, t.frames[next].Frame-1)
		}
	}
	return frame
}

// Collect returns the last run of a source. If none is named, that is the only one, or the one that
// is called like the video.
func Collect(events iter.Seq2[*event.Event, error], source, video string) (Timeline, error) {
	runs, timelines := map[string]string{}, map[string]Timeline{}
	for e, err := range events {
		if err != nil {
			return Timeline{}, err
		}
		if runs[e.Source] != e.Run {
			runs[e.Source], timelines[e.Source] = e.Run, Timeline{}
		}
		if t := timelines[e.Source]; e.Source == cmp.Or(source, video) || len(runs) == 1 {
			t.add(e)
			timelines[e.Source] = t
		}
	}
	sources := slices.Sorted(maps.Keys(runs))
	if source == "" {
		if source = video; len(sources) == 1 {
			source = sources[0]
		}
	}
	if len(sources) > 0 && source == "" {
		return Timeline{}, fmt.Errorf("the events are of several sources; give --source, with one of: %s", strings.Join(sources, ", "))
	}
	if len(sources) > 0 && !slices.Contains(sources, source) {
		return Timeline{}, fmt.Errorf("no events are of the source %q; give --source, with one of: %s", source, strings.Join(sources, ", "))
	}
	if len(timelines[source].frames) == 0 && timelines[source].Setup.IsPruned() {
		return Timeline{}, errors.New("the run is pruned, and has no frame events left to draw")
	}
	if len(timelines[source].frames) == 0 {
		return Timeline{}, errors.New("there are no frame events to draw")
	}
	return timelines[source], nil
}

// How far back a tube's path is drawn, and the least time for which a violation is.
const (
	trailSeconds = 1
	alertSeconds = 2
)

// figure is a tube as it is drawn in one frame.
type figure struct {
	event.Object
	trail     [][4]float64 // its boxes, newest first
	broke     []string     // the rules that it is breaking, or has just broken
	marked    bool         // it stands out, and always has a label
	bystander bool         // it has no label or trail
}

// scene is what is drawn on one frame.
type scene struct {
	figures []figure
	ego     *event.Ego
	alerts  []string // the rules that our own car is breaking, or has just broken
	title   []string
	hidden  []patch
}

func (t Timeline) sceneAt(frame decode.Frame) (s scene) {
	s.figures, s.ego = t.at(frame.Number)
	s.alerts = t.brokenAt(0, frame.Offset)
	return s
}

// brokenAt returns the rules that a tube is breaking, or has just broken.
func (t Timeline) brokenAt(tube int, offset float64) (rules []string) {
	for _, i := range t.incidents[tube] {
		if offset >= i.Start && offset <= max(i.End, i.Raised.Offset+alertSeconds) && !slices.Contains(rules, i.Rule) {
			rules = append(rules, i.Rule)
		}
	}
	return rules
}

// at returns the tubes in a frame, and the vehicle's own action. Between two sampled frames, boxes glide
// from one to the next.
func (t Timeline) at(frame int) (figures []figure, ego *event.Ego) {
	next, _ := slices.BinarySearchFunc(t.frames, frame+1, func(e *event.Event, n int) int { return cmp.Compare(e.Frame, n) })
	if next == 0 || next < len(t.frames) && t.frames[next].State == event.Gap && frame >= t.frames[next].FirstFrame {
		return nil, nil
	}
	now, step := t.frames[next-1], t.stepAround(next-1)
	if frame-now.Frame > step { // the events were filtered, or stop before the video
		return nil, nil
	}
	glides := next < len(t.frames) && t.frames[next].Frame-now.Frame <= step+1
	for _, object := range now.Objects {
		f := figure{Object: object}
		if later, stays := boxOf(object.Tube, t.frames[min(next, len(t.frames)-1)]); stays && glides {
			share := float64(frame-now.Frame) / float64(t.frames[next].Frame-now.Frame)
			for k := range f.Box {
				f.Box[k] += share * (later[k] - f.Box[k])
			}
		}
		f.broke = t.brokenAt(object.Tube, now.Offset)
		f.marked = f.broke != nil
		f.trail = append(f.trail, f.Box)
		for i := next - 1; i >= 0 && now.Offset-t.frames[i].Offset <= trailSeconds; i-- {
			if box, seen := boxOf(object.Tube, t.frames[i]); seen {
				f.trail = append(f.trail, box)
			}
		}
		figures = append(figures, f)
	}
	return figures, now.Ego
}

// stepAround is the shortest distance between sampled frames near one of them.
func (t Timeline) stepAround(i int) int {
	step := math.MaxInt
	for k := max(i-8, 1); k < min(i+8, len(t.frames)); k++ {
		step = min(step, t.frames[k].Frame-t.frames[k-1].Frame)
	}
	if len(t.frames) == 1 {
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
