package train

import (
	"math"

	"roadstream/internal/road"
)

// An anchor is positive at this IoU with a true box, or if it is that box's best, and background under the other.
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
		c := box.Corners
		b := [4]float64{c[0] * float64(width), c[1] * float64(height), c[2] * float64(width), c[3] * float64(height)}
		best, most := -1, 0.0
		for i, a := range anchors {
			w, h := min(a[2], b[2])-max(a[0], b[0]), min(a[3], b[3])-max(a[1], b[1])
			if w <= 0 || h <= 0 {
				continue
			}
			overlap := w * h / ((a[2]-a[0])*(a[3]-a[1]) + (b[2]-b[0])*(b[3]-b[1]) - w*h)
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
