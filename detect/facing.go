package detect

import (
	"math"
	"slices"

	"roadstream/internal/clip/wire"
	"roadstream/internal/logic/labelset"
)

// unscorable has the labels that mean nothing from a camera, whatever a network says. ROAD's places
// and directions are as seen from a car that drives forwards.
func unscorable(camera wire.Camera) (labels labelset.Mask) {
	if camera.Mount != wire.Other {
		return 0
	}
	for _, name := range []string{"MovAway", "MovTow", "Mov", "XingFmLft", "XingFmRht"} {
		labels |= 1 << labelset.MustIndex(name)
	}
	return labels | labelset.Locations
}

func (d description) seenFrom(camera wire.Camera) description {
	if labels := unscorable(camera); labels != 0 {
		d.labels, d.ego = slices.DeleteFunc(slices.Clone(d.labels), labels.Has), nil
	}
	return d
}

func unscore(clip *wire.Clip) {
	for label := range unscorable(clip.Camera).All() {
		for i, frame := range clip.Frames {
			clip.Frames[i].Seen.Ego = nil
			for _, box := range frame.Seen.Boxes {
				box.Scores[label] = float32(math.NaN())
			}
		}
	}
}
