package train

import (
	"math"

	"roadstream/internal/clip/geom"
	"roadstream/internal/formats/road"
)

// An anchor is positive if its IoU with a true box reaches positiveIoU, or is the best for that box.
// It is background if every IoU is under backgroundIoU.
const (
	positiveIoU   = 0.5
	backgroundIoU = 0.4
)

// nearIoU marks the background that is hardest to tell from an agent.
const nearIoU = 0.15

// The truths of an anchor that is neither, and of background near a true box. Neither has a label or agentness.
const (
	ignored = truth(1 << 63)
	near    = truth(1 << 62)
)

func (t truth) background() bool { return t == 0 || t == near }

// assign returns each anchor's truth in a frame of the given size.
func assign(anchors [][4]float64, boxes []road.Box, width, height int) []truth {
	truths, overlaps := make([]truth, len(anchors)), make([]float64, len(anchors))
	for _, box := range boxes {
		inPixels := geom.Box[float64](box.Corners).Scaled(float64(width), float64(height))
		best, most := -1, 0.0
		for i, anchor := range anchors {
			overlap := inPixels.IoU(anchor)
			if overlap > most {
				best, most = i, overlap
			}
			switch {
			case overlap <= overlaps[i]:
			case overlap >= positiveIoU:
				truths[i], overlaps[i] = truthOf(box), overlap
			case overlap >= backgroundIoU:
				truths[i], overlaps[i] = ignored, overlap
			case overlap >= nearIoU:
				truths[i], overlaps[i] = near, overlap
			}
		}
		if best >= 0 {
			truths[best], overlaps[best] = truthOf(box), math.Inf(1)
		}
	}
	return truths
}
