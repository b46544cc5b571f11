package trackhead

import "math"

// Sample is an agent's box at one moment.
type Sample struct {
	Seconds float64
	Box     [4]float64 // x1, y1, x2, y2, from 0 to 1
}

// Agents is how many kinds of agent there are. They are the first labels.
const Agents = 10

// NumFeatures is the length of what Features returns. Stored heads depend on its meaning and order.
const NumFeatures = 18 + Agents

// Features describes how a box moves through a clip. Lengths are in frame heights from the frame's
// middle, or in the box's own heights, so that neither resolution nor frame rate matters.
func Features(agent int, track []Sample, aspect float64) []float32 {
	measure := func(of func(x, foot, width, height float64) float64) trend {
		return fit(track, func(b [4]float64) float64 {
			const least = 1e-3
			return of(((b[0]+b[2])/2-0.5)*aspect, b[3]-0.5, max((b[2]-b[0])*aspect, least), max(b[3]-b[1], least))
		})
	}
	x := measure(func(x, _, _, _ float64) float64 { return x })
	foot := measure(func(_, foot, _, _ float64) float64 { return foot })
	size := measure(func(_, _, _, height float64) float64 { return math.Log(height) })
	build := measure(func(_, _, width, height float64) float64 { return math.Log(width / height) })
	// The camera's advance spreads things out as it enlarges them, and leaves this alone.
	aside := measure(func(x, _, _, height float64) float64 { return x / height })
	height, span := math.Exp(size.mean), track[len(track)-1].Seconds-track[0].Seconds

	// The constants bring each to about the same range.
	features := make([]float32, NumFeatures)
	for i, value := range [NumFeatures - Agents]float64{
		3 * x.mean, 3 * math.Abs(x.mean), 5 * foot.mean, size.mean + 1.5, 4 * (build.mean + 0.9), aside.mean,
		5 * x.slope, 2 * x.slope / height, 2 * math.Abs(x.slope/height), 2 * aside.slope,
		2 * x.slope / height * math.Copysign(1, x.mean),
		4 * foot.slope / height, 4 * size.slope, 2 * build.slope, 15 * build.scatter, 30 * x.scatter / height,
		2 * span, 1 / float64(len(track)),
	} {
		features[i] = float32(math.Asinh(value)) // tames the few wild values of a mismatched box
	}
	features[NumFeatures-Agents+agent] = 1
	return features
}

// trend is a least-squares line through time, and the scatter about it.
type trend struct{ mean, slope, scatter float64 }

func fit(track []Sample, value func([4]float64) float64) (t trend) {
	var when, spread float64
	n := float64(len(track))
	for _, s := range track {
		when, t.mean = when+s.Seconds/n, t.mean+value(s.Box)/n
	}
	for _, s := range track {
		t.slope, spread = t.slope+(s.Seconds-when)*(value(s.Box)-t.mean), spread+(s.Seconds-when)*(s.Seconds-when)
	}
	t.slope /= max(spread, 1e-9)
	for _, s := range track {
		off := value(s.Box) - t.mean - t.slope*(s.Seconds-when)
		t.scatter += off * off / n
	}
	t.scatter = math.Sqrt(t.scatter)
	return t
}
