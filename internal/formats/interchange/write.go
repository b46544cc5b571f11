package interchange

import (
	"fmt"
	"math"

	"roadstream/event"
	"roadstream/internal/support/usage"
)

// Boxes writes one run's frames as MOTChallenge rows, or as COCO results. Neither has room for a second video.
type Boxes struct {
	COCO          bool
	Width, Height int // the source's; 0 takes them from its setup

	sizes   map[string][2]int // by run
	written *event.Event      // the first frame
	count   int
}

// Note takes every event, before any filter.
func (b *Boxes) Note(e *event.Event) {
	if b.sizes == nil {
		b.sizes = map[string][2]int{}
	}
	if e.Setup != nil {
		b.sizes[e.Run] = [2]int{e.Setup.Width, e.Setup.Height}
	}
}

// Append appends a frame event's boxes, and nothing for any other.
func (b *Boxes) Append(record []byte, e *event.Event) (_ []byte, err error) {
	if e.Type != event.Frame {
		return record, nil
	}
	size, err := b.sizeOf(e)
	for i := 0; i < len(e.Objects) && err == nil; i++ {
		o := &e.Objects[i]
		pixels := func(share float64, side int) float64 { return math.Round(100*share*float64(size[side])) / 100 }
		box := [4]float64{pixels(o.Box[0], 0), pixels(o.Box[1], 1),
			pixels(o.Box[2]-o.Box[0], 0), pixels(o.Box[3]-o.Box[1], 1)}
		switch {
		case !b.COCO:
			record = appendMOT(record, e.Frame, o, box)
		case b.count == 0:
			record, err = appendCOCO(append(record, "[\n"...), e.Frame, o, box)
		default:
			record, err = appendCOCO(append(record, ",\n"...), e.Frame, o, box)
		}
		b.count++
	}
	return record, err
}

func (b *Boxes) sizeOf(e *event.Event) (size [2]int, err error) {
	if b.written == nil {
		b.written = e
	}
	if size = b.sizes[e.Run]; b.Width > 0 {
		size = [2]int{b.Width, b.Height}
	}
	switch first := b.written; {
	case e.Source != first.Source:
		return size, usage.Errorf("this format holds one video, but the events have %q and %q; choose one with --source",
			first.Source, e.Source)
	case e.Run != first.Run:
		return size, fmt.Errorf("this format holds one video, but the events have two runs of %q; "+
			"choose one with --since or --until, or use --format csv", e.Source)
	case size[0] == 0:
		return size, usage.Errorf("the events do not give the size of %q in pixels; "+
			"give it with --source-size, such as 1920x1080", e.Source)
	}
	return size, nil
}

// End returns what follows the last event. An export that failed before its first box stays empty.
func (b *Boxes) End(whole bool) string {
	switch {
	case !b.COCO, b.count == 0 && !whole:
		return ""
	case b.count == 0:
		return "[]\n"
	}
	return "\n]\n"
}
