package tube

import (
	"math"

	"roadstream/internal/logic/labelset"
)

const (
	// Log odds that a box belongs to a tube rather than to a new agent.
	perfectOdds = 13.0 // for a box exactly at a forecast that has no uncertainty
	absenceCost = 1.0  // taken off for each second that the tube has gone unseen
	kinCost     = 2.0  // taken off if the box names another agent of the tube's family

	// Taken off if the box moves against the tube. Without an absence it is about half as much, so that
	// a box that fits well is still linked when the camera swerves.
	reversalCost = 12.0

	// A tube with one box could soon be anywhere, and then no box would be likely enough. So the search
	// for its second stops widening after this many seconds.
	widestSearch = 0.5

	// Errors follow Student's t with this many degrees of freedom, because occlusion and the
	// frame's edge cut boxes by far more than a Gaussian allows.
	studentDegrees = 6.0

	// A box that overlaps the forecast is linked even if the forecast is very uncertain, as at 1 frame/s.
	iouWeight = 4.0
	minIoU    = 0.5
)

// forecast is where a tube's next box should be, and with what precision.
type forecast struct {
	box       box
	shape     shape
	precision [4]float64
	peak      float64 // the log odds of the best possible box
	gate      float64 // the squared Mahalanobis distance at which they fall to 0
	pace      float64
	reversal  float64 // the cost of a box with the opposite pace
	agent     int
	kin       labelset.Mask
}

// newForecast allows for an unknown shift of the picture, with the given variance in x and y.
func newForecast(t *tube, shift [2]float64) forecast {
	f := forecast{box: t.motion.box().Clipped(), agent: t.labels.published.Agent(), kin: kinOf(t.labels.published)}
	f.shape = shapeOf(f.box)
	f.pace, f.reversal = t.pace, reversalCost*min(0.5+2*t.unseen, 1)
	unseen, narrowing := t.unseen, 1.0
	if t.boxes == 1 && unseen > widestSearch {
		unseen, narrowing = widestSearch, square(widestSearch/unseen)
	}
	uncertainty := 1.0
	for i, extra := range [4]float64{shift[0], shift[1]} {
		variance := narrowing*t.motion[i].valueVar + t.motion.noise(i)
		f.precision[i] = 1 / (variance + extra)
		uncertainty *= variance / t.motion.noise(i)
	}
	f.peak = perfectOdds - absenceCost*unseen - math.Log(uncertainty)/2
	f.gate = studentDegrees * math.Expm1(2*f.peak/(studentDegrees+4))
	return f
}

// affinity says how well c fits the tube, or is 0 if it must not be linked. A box that is background, or
// names an agent of another family, is judged by its IoU alone.
func (f *forecast) affinity(c *candidate) float64 {
	affinity := iouWeight * max(f.box.IoU(c.box)-minIoU, 0)
	if c.labels&f.kin == 0 {
		return affinity
	}
	var distance float64
	for i, v := range &c.shape {
		distance += square(v-f.shape[i]) * f.precision[i]
	}
	if distance < f.gate {
		// New agents are often small, so a box smaller than expected is less likely to be this tube's.
		smaller := max(f.shape.paddedArea()/c.shape.paddedArea(), 1)
		odds := f.peak - (studentDegrees+4)/2*math.Log1p(distance/studentDegrees) - 2*math.Log(smaller)
		if !c.labels.Has(f.agent) {
			odds -= kinCost
		}
		affinity += max(odds, 0)
	}
	return max(affinity-f.reversal*f.opposition(c), 0)
}

// opposition is 1 if the tube and c go opposite ways, each by its own width or more in a second. It is
// less if either is slower, since the pace of someone standing has no sure sign.
func (f *forecast) opposition(c *candidate) float64 {
	if f.pace*c.pace >= 0 {
		return 0
	}
	return min(min(math.Abs(f.pace), math.Abs(c.pace))/(f.shape[2]+sizeMargin), 1)
}
