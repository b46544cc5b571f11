package interchange

import (
	"fmt"
	"math"

	"roadstream/event"
	"roadstream/internal/support/usage"
)

// The formats of Boxes.
const (
	MOT         = "mot"
	COCOResults = "coco"
	COCODataset = "coco-dataset"
)

// Boxes writes one run's frames in a format that has no room for a second video.
type Boxes struct {
	Format        string
	Width, Height int // the source's; 0 takes them from its setup
	// SizeOf, if it is set, replaces those with the size of the pictures that go with the boxes.
	SizeOf func(*event.Setup) (width, height int, err error)

	setups map[string]*event.Setup // by run
	first  *event.Event
	images []Image
	count  int
}

// Image is a frame that has been written, as a COCO dataset lists it.
type Image struct {
	Frame  int     `json:"id"`
	Name   string  `json:"file_name"` // as in MOTChallenge
	Width  int     `json:"width"`
	Height int     `json:"height"`
	Offset float64 `json:"offset"`
}

// Note takes every event, before any filter.
func (b *Boxes) Note(e *event.Event) {
	if b.setups == nil {
		b.setups = map[string]*event.Setup{}
	}
	if e.Setup != nil {
		b.setups[e.Run] = e.Setup
	}
}

// Append appends a frame event's boxes, and nothing for any other.
func (b *Boxes) Append(record []byte, e *event.Event) (_ []byte, err error) {
	if e.Type != event.Frame {
		return record, nil
	}
	image, err := b.imageOf(e)
	if err != nil {
		return record, err
	}
	b.images = append(b.images, image)
	pixels := func(share float64, side int) float64 { return hundredths(share * float64(side)) }
	for i := 0; i < len(e.Objects) && err == nil; i++ {
		o := &e.Objects[i]
		box := [4]float64{pixels(o.Box[0], image.Width), pixels(o.Box[1], image.Height),
			pixels(o.Box[2]-o.Box[0], image.Width), pixels(o.Box[3]-o.Box[1], image.Height)}
		b.count++
		separator := ",\n"
		if b.count == 1 {
			separator = b.opening() + "\n"
		}
		switch b.Format {
		case MOT:
			record = appendMOT(record, e.Frame, o, box)
		case COCOResults:
			record, err = appendResult(append(record, separator...), e.Frame, o, box)
		case COCODataset:
			record, err = appendAnnotation(append(record, separator...), b.count, e.Frame, o, box)
		}
	}
	return record, err
}

func hundredths(x float64) float64 { return math.Round(100*x) / 100 }

func (b *Boxes) imageOf(e *event.Event) (image Image, err error) {
	if b.first == nil {
		b.first = e
	}
	image = Image{e.Frame, fmt.Sprintf("%06d.jpg", e.Frame), b.Width, b.Height, e.Offset}
	if setup := b.setups[e.Run]; b.SizeOf != nil {
		image.Width, image.Height, err = b.SizeOf(setup)
	} else if setup != nil && b.Width == 0 {
		image.Width, image.Height = setup.Width, setup.Height
	}
	switch {
	case err != nil:
		return image, err
	case e.Source != b.first.Source:
		return image, usage.Errorf("this format holds one video, but the events have %q and %q; choose one with --source",
			b.first.Source, e.Source)
	case e.Run != b.first.Run:
		return image, fmt.Errorf("this format holds one video, but the events have two runs of %q; "+
			"choose one with --since or --until, or use --format csv", e.Source)
	case image.Width == 0:
		return image, usage.Errorf("the events do not give the size of %q in pixels; "+
			"give it with --source-size, such as 1920x1080", e.Source)
	}
	return image, nil
}

// Images returns the frames that have been written, and their run's setup if it was seen.
func (b *Boxes) Images() ([]Image, *event.Setup) {
	if b.first == nil {
		return nil, nil
	}
	return b.images, b.setups[b.first.Run]
}

func (b *Boxes) opening() string {
	if b.Format == COCODataset {
		return datasetOpening()
	}
	return "["
}

// AppendEnd appends what follows the last event. An export that failed before its first box stays empty.
func (b *Boxes) AppendEnd(record []byte, whole bool) ([]byte, error) {
	switch {
	case b.Format == MOT, b.count == 0 && !whole:
		return record, nil
	case b.count == 0:
		record = append(record, b.opening()...)
	default:
		record = append(record, '\n')
	}
	if b.Format == COCODataset {
		return appendDatasetEnd(record, b.images)
	}
	return append(record, "]\n"...), nil
}
