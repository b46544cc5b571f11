package detect

import (
	"roadstream/internal/clip/geom"
	"roadstream/internal/clip/wire"
	"roadstream/internal/logic/labelset"
	"roadstream/internal/media/picture"
)

// DETR draws a person more tightly than driving datasets do. These shares of a box's size are the median
// difference on 21 JAAD videos, which are not the six that pedestrians are counted on.
const (
	headroom  = 0.06
	elbowRoom = 0.04 // on each side
)

var pedestrian = labelset.MustIndex("Ped")

// withMargins enlarges pedestrians' boxes, after distances and actions have been read from the tight ones.
type withMargins struct{ detector }

func (m withMargins) describe(camera wire.Camera) description {
	return m.detector.describe(camera).with("", "margins", nil)
}

func (m withMargins) detect(clip *wire.Clip, pictures []picture.RGB) error {
	if err := m.detector.detect(clip, pictures); err != nil {
		return err
	}
	for _, frame := range clip.Frames {
		for i := range frame.Seen.Boxes {
			if box := &frame.Seen.Boxes[i]; box.Agent() == pedestrian {
				box.Corners = enlarged(box.Corners)
			}
		}
	}
	return nil
}

func enlarged(b geom.Box[float32]) geom.Box[float32] {
	side := elbowRoom * b.Width()
	return geom.Box[float32]{b.Left() - side, b.Top() - headroom*b.Height(), b.Right() + side, b.Bottom()}.Clipped()
}
