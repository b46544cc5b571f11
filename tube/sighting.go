package tube

// minSide is the least width and height of a box, as a share of the frame: about a pixel at 8K.
const minSide = 1e-4

// minBackgroundScore is the agentness below which a background box is noise.
const minBackgroundScore = 0.1

// sighting is a detection that is fit to link.
type sighting struct {
	*Detection
	box    box
	shape  shape
	labels mask // empty for background
	taken  bool
	heir   *motion // of the tube that gave this box up
}

func appendSightings(dst []sighting, detections []Detection) []sighting {
	for i := range detections {
		d := &detections[i]
		s := sighting{Detection: d, labels: maskOf(&d.Labels)}
		if !s.labels.hasOneAgent() {
			s.labels = 0
		}
		for k, corner := range d.Box {
			s.box[k] = min(max(float64(corner), 0), 1)
		}
		// NaN fails each comparison.
		if s.box.width() >= minSide && s.box.height() >= minSide && (s.labels != 0 || float64(d.Score) >= minBackgroundScore) {
			s.shape = s.box.shape()
			dst = append(dst, s)
		}
	}
	return dst
}
