// Package tube links each frame's detections into tubes, the action tubes of ROAD (Singh et al.,
// 2022), and reports them as events. It works online: a frame's events depend on no later frame,
// and are never revised. docs/architecture.md describes the method.
package tube

import (
	"cmp"
	"slices"
	"time"

	"roadstream/event"
	"roadstream/rules"
)

// Times, in seconds.
const (
	usualAbsence = 2.0  // stands for a MaxAbsence of 0
	slack        = 0.01 // puts a limit between the frames at the usual rates, so that rounding decides nothing
	minStep      = 1e-3 // tubes age even when the offsets stand still or go back
)

// Detection is one box, with the labels that correction gave it.
type Detection struct {
	Box    [4]float32 // x1, y1, x2, y2, from 0 to 1; cut to the frame, and ignored if nothing is left
	Score  float32    // agentness
	Scores []float32  // the detector's, in model order; NaN is an unscored label

	Distance float32 // metres ahead; 0 if unknown
	TTC      float32 // seconds to contact; 0 if unknown, or if the gap is not closing
	Miss     float32 // metres by which it is on course to miss the camera; 0 if unknown
	Pace     float32 // how fast the box moves rightwards, in frame widths a second, as by optical flow; 0 if unknown

	// Remaining is the seconds for which the agent is already known to have boxes after this frame, as when
	// they are carried from one detection. It counts towards MinDuration.
	Remaining float32

	// Labels is empty for background, which may extend a tube but neither starts one nor changes
	// its labels. A set without exactly one agent counts as background: an event could only
	// hold it altered, and so perhaps inadmissible.
	Labels  rules.Set
	Flipped rules.Set // the labels that correction changed
	Broke   []string  // the requirements that the raw prediction broke
}

// Frame is the detections of one frame, possibly none.
type Frame struct {
	Number     int     // the source's own, from 1
	Offset     float64 // seconds since the source began
	Time       int64   // Unix microseconds at capture, or 0
	Detections []Detection
	// Revise, if it is set, is called with the index of each detection that is not ignored, and the tube that it
	// extends: 0 if none that has started. It may change anything but the Box, before the labels vote.
	Revise func(detection, tube int)
}

// Linker follows the tubes of one source. The zero value is ready. It is not safe for concurrent use.
type Linker struct {
	// MinDuration is how long an agent must be seen before its tube starts. Its boxes until then are
	// left out. Each box counts for the time since the frame before, and those of the first frame
	// count in full, so a single picture loses nothing. Detection.Remaining counts too. By default, a
	// tube starts at once.
	MinDuration time.Duration
	// MaxAbsence is how long a tube may go without a labelled box before it ends. By default, 2 s.
	MaxAbsence time.Duration

	now      moment
	underWay bool // there has been a frame since the beginning, or since EndAll
	lastID   int
	camera   camera
	tubes    []*tube // live: those that have started by ascending id, then those on trial

	// Working memory, which carries nothing from one frame to the next.
	candidates []candidate
	matcher    matcher
}

// moment is the position of a frame in its source.
type moment struct {
	frame  int
	offset float64
	time   int64
}

// Step takes the source's next frame. It returns that frame's end events, then its updates, its
// starts, and one frame event. The caller fills in their V, Source, Run and Seq. The linker keeps
// no reference to f or to the events.
func (l *Linker) Step(f Frame) []event.Event {
	dt := f.Offset - l.now.offset
	if !(dt > minStep) {
		dt = minStep
	}
	l.now = moment{f.Number, f.Offset, f.Time}
	l.candidates = appendCandidates(l.candidates[:0], f.Detections)

	for _, t := range l.tubes {
		t.age(dt)
	}
	maxAbsence := cmp.Or(l.MaxAbsence.Seconds(), usualAbsence) + slack
	events := l.endWhere(nil, func(t *tube) bool { return t.unsupported > maxAbsence })

	l.matcher.match(l.tubes, l.candidates, &l.camera, dt)
	if f.Revise != nil {
		l.revise(f.Revise)
	}
	for _, t := range l.tubes {
		if t.match != nil {
			t.follow(t.match, dt)
		}
	}
	events = l.endWhere(events, func(t *tube) bool { return t.isOver(len(l.candidates) == 0) })
	l.addTubes(dt)

	objects := make([]event.Object, 0, len(l.tubes))
	for _, t := range l.tubes {
		if t.match == nil {
			continue
		}
		previous := t.labels.published
		t.publish(t.match)
		if !t.started() {
			continue
		}
		objects = append(objects, t.object())
		if t.labels.published != previous {
			update, labels := l.tubeEvent(event.Update, t), eventLabels(previous)
			update.Previous = &labels
			events = append(events, update)
		}
	}
	for _, t := range l.tubes {
		if !t.started() && (!l.underWay || t.lasts(l.MinDuration.Seconds())) {
			l.lastID++
			t.id, t.firstFrame = l.lastID, l.now.frame
			objects = append(objects, t.object())
			events = append(events, l.tubeEvent(event.Start, t))
		}
	}
	slices.SortStableFunc(l.tubes, func(a, b *tube) int { return cmp.Compare(a.rank(), b.rank()) })
	l.underWay = true

	frame := l.event(event.Frame)
	frame.Objects = objects
	return append(events, frame)
}

// EndAll ends every live tube, at the last frame given to Step. The linker stays usable, and
// never repeats a tube's id.
func (l *Linker) EndAll() []event.Event {
	l.underWay = false
	return l.endWhere(nil, func(*tube) bool { return true })
}

func (l *Linker) revise(revise func(detection, tube int)) {
	tubeOf := map[*candidate]int{}
	for _, t := range l.tubes {
		tubeOf[t.match] = t.id
	}
	for i := range l.candidates {
		c := &l.candidates[i]
		revise(c.index, tubeOf[c])
		c.labels = labelsOf(c.Detection)
	}
}

// addTubes puts a tube on trial for each labelled box that has none.
func (l *Linker) addTubes(dt float64) {
	for i := range l.candidates {
		if c := &l.candidates[i]; c.labels != 0 && !c.taken && !c.repeatsOneOf(l.candidates) {
			c.taken = true
			l.tubes = append(l.tubes, newTube(c, dt))
		}
	}
}

func (l *Linker) endWhere(events []event.Event, over func(*tube) bool) []event.Event {
	l.tubes = slices.DeleteFunc(l.tubes, func(t *tube) bool {
		ended := over(t)
		if ended && t.started() {
			end := l.tubeEvent(event.End, t)
			end.FirstFrame = t.firstFrame
			events = append(events, end)
		}
		return ended
	})
	return events
}

func (l *Linker) event(kind event.Type) event.Event {
	return event.Event{Type: kind, Frame: l.now.frame, Offset: round(l.now.offset), Time: l.now.time}
}

func (l *Linker) tubeEvent(kind event.Type, t *tube) event.Event {
	e, object := l.event(kind), t.object()
	e.Object = &object
	return e
}
