package tube

import (
	"roadstream/internal/clip/geom"
	"roadstream/internal/logic/labelset"
)

// minSide is the least width and height of a box, as a share of the frame: about a pixel at 8K.
const minSide = 1e-4

// minBackgroundScore is the agentness below which a background box is noise.
const minBackgroundScore = 0.1

// sameAgentIoU is the overlap above which two boxes of one family are taken for one agent.
const sameAgentIoU = 0.8

// candidate is a detection that is large enough and scores enough to be linked.
type candidate struct {
	*Detection
	index      int // among the frame's detections
	box        box
	shape      shape
	pace       float64
	labels     labelset.Mask // empty for background
	taken      bool
	releasedBy *tube // a tube that ended at this box because its agent changed
}

func appendCandidates(dst []candidate, detections []Detection) []candidate {
	for i := range detections {
		d := &detections[i]
		c := candidate{Detection: d, index: i, box: geom.Float64(d.Box).Clipped(), labels: labelsOf(d)}
		// NaN fails each comparison.
		if c.box.Width() >= minSide && c.box.Height() >= minSide && (c.labels != 0 || float64(d.Score) >= minBackgroundScore) {
			c.shape = shapeOf(c.box)
			if isFinite(float64(d.Pace)) {
				c.pace = float64(d.Pace)
			}
			dst = append(dst, c)
		}
	}
	return dst
}

func labelsOf(d *Detection) labelset.Mask {
	if labels := labelset.MaskOf(&d.Labels) & labelset.All; labels.HasOneAgent() {
		return labels
	}
	return 0
}

// repeatsOneOf reports whether c is a second box on an agent, whose first has a tube or scores more.
// Detectors that suppress overlaps class by class give a van both as a car and as a lorry.
func (c *candidate) repeatsOneOf(all []candidate) bool {
	kin := kinOf(c.labels)
	for i := range all {
		if first := &all[i]; first.labels&kin != 0 && (first.taken || first.Score > c.Score) && first.box.IoU(c.box) > sameAgentIoU {
			return true
		}
	}
	return false
}
