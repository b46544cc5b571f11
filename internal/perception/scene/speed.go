package scene

import (
	"math"
	"slices"

	"roadstream/internal/clip/wire"
	"roadstream/internal/perception/scene/flow"
)

const (
	groundSamples = 500 // from each picture
	topSpeed      = 45  // metres a second
	// usualDepth, in metres, turns the background's parallax into a speed that is right to a factor of two.
	usualDepth = 25
	// unknownSpeed is what a car is assumed to do when the pictures show nothing. It is its own error too.
	unknownSpeed = 7
)

// groundSample is a spot of road, as a picture shows it.
type groundSample struct {
	outward    ray // from the heading
	turned     ray // how far the camera's rotation moved it since the picture before
	brightness float64
	contrast   float64 // along the way that it moves
}

// estimateSpeed slides each picture's road back over the one before, and takes the speed at which they
// agree best. Asphalt has few corners, but summed over the whole road its faint marks are enough.
func (e *egomotion) estimateSpeed(pictures []flow.Gray, offsets []float64, l lens, cameraHeight float64, isRoad func(flow.Point) bool) {
	e.speed, e.speedError = unknownSpeed, unknownSpeed
	if !e.known {
		return
	}
	rough := min(e.parallax*usualDepth, topSpeed)
	e.speed, e.speedError = rough, 0.1+0.6*rough
	if rough < 0.3 { // the road moves too little to tell more
		return
	}
	var speeds []float64
	for speed := rough / 5; speed < min(4*rough, topSpeed); speed *= 1.07 {
		speeds = append(speeds, speed)
	}
	costs := make([]float64, len(speeds))
	spots := e.groundSpots(pictures[0], l, isRoad)
	for i, turn := range e.turns {
		samples := e.sampleGround(spots, pictures, i+1, turn)
		for k, speed := range speeds {
			costs[k] += e.disagreement(samples, pictures[i], l, speed*(offsets[i+1]-offsets[i])/cameraHeight)
		}
	}
	best := slices.Index(costs, slices.Min(costs))
	// The best must stand out from both slower and faster ones. Reflections on the windscreen favour the slowest.
	if depth := 1 - costs[best]/min(slices.Max(costs[:best+1]), slices.Max(costs[best:])); depth > 0.03 {
		e.speed, e.speedError = speeds[best], 0.1+speeds[best]*(0.12+0.01/depth)
		e.advance = wire.Measured(e.speed/cameraHeight, e.speedError/cameraHeight)
	}
}

// groundSpot is a place on the road in the lanes ahead, with its neighbours in the way that it moves.
type groundSpot struct {
	outward             ray
	here, before, after flow.Point
}

func (e *egomotion) groundSpots(picture flow.Gray, l lens, isRoad func(flow.Point) bool) (spots []groundSpot) {
	const nearest, farthest, widest = 0.4, 0.06, 3.5 // the first two below the horizon; the last in camera heights
	for down := farthest; down < nearest; down += 0.005 {
		for right := -widest * down; right < widest*down; right += 0.012 {
			outward := ray{right, down}
			at, step := e.heading.plus(outward), outward.times(0.004/outward.length())
			spot := groundSpot{outward, l.point(at), l.point(at.minus(step)), l.point(at.plus(step))}
			if picture.Contains(spot.before) && picture.Contains(spot.after) && isRoad(spot.here) {
				spots = append(spots, spot)
			}
		}
	}
	return spots
}

// sampleGround takes the spots whose brightness changes most in the way that they move.
func (e *egomotion) sampleGround(spots []groundSpot, pictures []flow.Gray, in int, turn rotation) (samples []groundSample) {
	picture, other := pictures[in], pictures[(in+len(pictures)/2)%len(pictures)]
	contrasts := make([]float64, len(spots))
	for i, s := range spots {
		// An edge that is still there half a clip away is the bonnet's, or a reflection.
		contrasts[i] = min(math.Abs(picture.At(s.after)-picture.At(s.before)), math.Abs(other.At(s.here)-picture.At(s.here)))
	}
	ranked := slices.Clone(contrasts)
	slices.Sort(ranked)
	for i, s := range spots {
		if contrasts[i] > 0 && contrasts[i] >= ranked[max(len(ranked)-groundSamples, 0)] {
			samples = append(samples, groundSample{s.outward, turn.shift(e.heading.plus(s.outward)), picture.At(s.here), contrasts[i]})
		}
	}
	return samples
}

// disagreement compares the samples with where they were before the car advanced so many camera heights.
func (e *egomotion) disagreement(samples []groundSample, earlier flow.Gray, l lens, advance float64) (cost float64) {
	for _, s := range samples {
		was := l.point(e.heading.plus(s.outward.times(1 / (1 + advance*s.outward.y))).minus(s.turned))
		difference := math.Inf(1)
		if earlier.Contains(was) {
			difference = math.Abs(earlier.At(was) - s.brightness)
		}
		cost += min(difference, s.contrast)
	}
	return cost
}

// refineSpeed lets the agents correct the speed. A row of cars that all approach at about the car's
// own speed is more likely to be parked than to be coming.
func (e *egomotion) refineSpeed(agents []*agent, offsets []float64, l lens) {
	const steps = 40
	exact, low := *e, max(e.speed-3*e.speedError, 0)
	exact.speedError = 0.08 * e.speed
	step := (e.speed + 5*e.speedError - low) / steps
	var weights [steps + 1]float64
	for i := range weights {
		off := (low + float64(i)*step - e.speed) / e.speedError
		weights[i] = math.Pow(1+square(off)/6, -3.5)
	}
	for _, a := range agents {
		m, ok := a.measure(exact, offsets, l)
		if !ok || !a.confident() {
			continue
		}
		m.Forwards += low - e.speed
		for i := range weights {
			weights[i] *= math.Sqrt(m.plausibility(a.kind)) // agents' errors are far from independent
			m.Forwards += step
		}
		for i, most := 0, slices.Max(weights[:]); i < len(weights); i++ {
			weights[i] /= most
		}
	}
	var total, mean, meanSquare float64
	for i, weight := range weights {
		speed := low + float64(i)*step
		total, mean, meanSquare = total+weight, mean+weight*speed, meanSquare+weight*square(speed)
	}
	e.speed = mean / total
	e.speedError = max(math.Sqrt(max(meanSquare/total-square(e.speed), 0)), 0.1+0.12*e.speed)
}
