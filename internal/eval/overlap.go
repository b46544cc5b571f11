package eval

import "roadstream/internal/road"

// corners is x1, y1, x2, y2 in pixels.
type corners = [4]float64

func widen(b *[4]float32) corners {
	return corners{float64(b[0]), float64(b[1]), float64(b[2]), float64(b[3])}
}

func inPixels(truth *[4]float64) corners {
	return corners{truth[0] * road.Width, truth[1] * road.Height, truth[2] * road.Width, truth[3] * road.Height}
}

// apart is the quick test that spares most pairs of boxes a call of iou.
func apart(a, b *corners) bool {
	return a[0] >= b[2] || b[0] >= a[2] || a[1] >= b[3] || b[1] >= a[3]
}

// iou adds pad to every width and height. ROAD pads by 1 in tubes, and not in frames.
func iou(a, b *corners, pad float64) float64 {
	width, height := min(a[2], b[2])-max(a[0], b[0])+pad, min(a[3], b[3])-max(a[1], b[1])+pad
	if width <= 0 || height <= 0 {
		return 0
	}
	shared := width * height
	return shared / ((a[2]-a[0]+pad)*(a[3]-a[1]+pad) + (b[2]-b[0]+pad)*(b[3]-b[1]+pad) - shared)
}

// tubeOverlap is the IoU of two tubes' ranges of frames, times the mean IoU of their boxes in the
// frames that both have. Where the ranges alone put it under floor, it is given as 0.
func tubeOverlap(found *road.ScoredTube, truth *road.Tube, floor float64) float64 {
	a, b := found.Frames, truth.Frames
	lastA, lastB := a[len(a)-1], b[len(b)-1]
	inTime := float64(min(lastA, lastB)-max(a[0], b[0])+1) / float64(max(lastA, lastB)-min(a[0], b[0])+1)
	if inTime < floor {
		return 0
	}
	var sum, shared float64
	for i, j := 0, 0; i < len(a) && j < len(b); {
		switch {
		case a[i] < b[j]:
			i++
		case a[i] > b[j]:
			j++
		default:
			foundBox, trueBox := widen(&found.Boxes[i]), inPixels(&truth.Boxes[j])
			sum += iou(&foundBox, &trueBox, 1)
			i, j, shared = i+1, j+1, shared+1
		}
	}
	return inTime * sum / max(shared, 1)
}
