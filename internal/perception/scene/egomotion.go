package scene

import (
	"math"
	"slices"

	"roadstream/internal/clip/wire"
	"roadstream/internal/perception/scene/flow"
)

// egomotion is how the camera moved through a clip.
type egomotion struct {
	traffic  wire.Side  // 0 if it was not given
	known    bool       // false if the pictures have too little to follow
	heading  ray        // the focus of expansion, which also lies on the horizon
	turns    []rotation // from each picture to the next
	followed []bool     // whether each of those was measured
	yawRate  float64    // radians a second, rightwards
	// parallax is how fast the background spreads, in radians a second. It is near 0 while the car stands.
	parallax float64
	// speed is in metres a second, and speedError is its standard deviation.
	speed, speedError float64
	advance           wire.Measure // camera heights a second
}

// rotation is a small turn of the camera, in radians: rightwards, upwards and clockwise.
type rotation struct{ yaw, pitch, roll float64 }

// shift is how far the rotation moves what is seen in a direction.
func (r rotation) shift(at ray) ray {
	return ray{
		-r.yaw*(1+at.x*at.x) + r.pitch*at.x*at.y + r.roll*at.y,
		-r.yaw*at.x*at.y + r.pitch*(1+at.y*at.y) - r.roll*at.x,
	}
}

// flowVector is how a point of the background moved from one picture to the next.
type flowVector struct{ at, moved ray }

const (
	minVectors = 12
	flowNoise  = 0.0008 // radians; about a third of a pixel
	// A dashcam is seldom mounted further than this off the car's axis, or off the expected horizon.
	headingSpreadX, headingSpreadY = 0.07, 0.05
)

// estimateEgomotion finds the heading, and a rotation for each step, that leave the background's flow
// pointing away from that heading (Longuet-Higgins and Prazdny, 1980). Horizon is a first guess at its row.
func estimateEgomotion(paths []flow.Path, offsets []float64, l lens, horizon float64) egomotion {
	e := egomotion{heading: ray{0, horizon}, turns: make([]rotation, len(offsets)-1)}
	e.followed = make([]bool, len(e.turns))
	steps := make([][]flowVector, len(e.turns))
	for i := range steps {
		// A wiper or a flash can spoil a step, which then counts as no turn.
		if vectors := vectorsBetween(paths, i, i+1, l); len(vectors) >= minVectors {
			steps[i], e.turns[i], e.followed[i], e.known = vectors, commonShift(vectors), true, true
		}
	}
	if !e.known {
		return e
	}
	e.parallax = parallax(paths, offsets, l)
	e.searchHeading(steps)
	e.yawRate = e.yawBetween(0, len(steps)) / (offsets[len(steps)] - offsets[0])
	return e
}

func vectorsBetween(paths []flow.Path, from, to int, l lens) (vectors []flowVector) {
	for i := range paths {
		if path := &paths[i]; path.Has(from) && path.Has(to) {
			before, after := l.ray(path.At[from]), l.ray(path.At[to])
			vectors = append(vectors, flowVector{before.plus(after).times(0.5), after.minus(before)})
		}
	}
	return vectors
}

// commonShift is the rotation that would explain the median flow.
func commonShift(vectors []flowVector) rotation {
	xs, ys := make([]float64, len(vectors)), make([]float64, len(vectors))
	for i, v := range vectors {
		xs[i], ys[i] = -v.moved.x/(1+v.at.x*v.at.x), v.moved.y/(1+v.at.y*v.at.y)
	}
	return rotation{yaw: flow.Median(xs), pitch: flow.Median(ys)}
}

// parallax is the flow that no rotation explains.
func parallax(paths []flow.Path, offsets []float64, l lens) float64 {
	// Over a third of a second, a slow car has had time to move.
	steps, _ := slices.BinarySearch(offsets, offsets[0]+0.3)
	from, to, vectors := longestStretch(paths, len(offsets), min(steps, len(offsets)-1), l)
	shake := commonShift(vectors)
	departures := make([]float64, len(vectors))
	for i, v := range vectors {
		departures[i] = v.moved.minus(shake.shift(v.at)).length()
	}
	slices.Sort(departures)
	// Far above the median, since the sky, the dashboard and its reflection stand still at any speed.
	return departures[len(departures)*85/100] / (offsets[to] - offsets[from])
}

// longestStretch is the longest, of up to so many steps, through which enough points were followed. Some single step must be one.
func longestStretch(paths []flow.Path, pictures, steps int, l lens) (from, to int, vectors []flowVector) {
	for ; len(vectors) < minVectors; steps-- {
		for first := range pictures - steps {
			if found := vectorsBetween(paths, first, first+steps, l); len(found) > len(vectors) {
				from, to, vectors = first, first+steps, found
			}
		}
	}
	return from, to, vectors
}

// searchHeading is a pattern search, which fits the rotations again for each heading that it tries.
func (e *egomotion) searchHeading(steps [][]flowVector) {
	prior := e.heading
	try := func(heading ray, rounds int) (turns []rotation, cost float64) {
		for i, vectors := range steps {
			turn, misfit := fitRotation(vectors, heading, e.turns[i], rounds)
			turns, cost = append(turns, turn), cost+misfit
		}
		// Neighbouring vectors err together, so all of them count as a few.
		const independentVectors = 40
		off := heading.minus(prior)
		return turns, independentVectors*cost/float64(len(steps)) + (square(off.x/headingSpreadX)+square(off.y/headingSpreadY))/2
	}
	var best float64
	e.turns, best = try(e.heading, 5)
	for step, tries := 0.06, 0; step > 0.003 && tries < 16; tries++ {
		moved := false
		for _, direction := range []ray{{1, 0}, {-1, 0}, {0, 1}, {0, -1}} {
			heading := e.heading.plus(direction.times(step))
			if turns, cost := try(heading, 2); cost < best {
				e.heading, e.turns, best, moved = heading, turns, cost, true
			}
		}
		if !moved {
			step /= 2
		}
	}
}

// fitRotation improves a rotation by reweighted least squares, and returns the mean Cauchy loss.
func fitRotation(vectors []flowVector, heading ray, turn rotation, rounds int) (_ rotation, loss float64) {
	for range rounds {
		var equations normalEquations
		for _, v := range vectors {
			outward, weight := v.misfit(heading, turn)
			equations.add(v, ray{-outward.y, outward.x}, 1/weight)
			if v.moved.minus(turn.shift(v.at)).dot(outward) < 0 {
				equations.add(v, outward, 1/weight)
			}
		}
		turn = equations.solve()
	}
	for _, v := range vectors {
		_, weight := v.misfit(heading, turn)
		loss += math.Log(weight)
	}
	return turn, loss / float64(max(len(vectors), 1))
}

// misfit is 1 for a vector that points straight away from the heading, and grows with the square of
// the rest. How far a point moves outwards says only how near it is.
func (v flowVector) misfit(heading ray, turn rotation) (outward ray, misfit float64) {
	outward = v.at.minus(heading)
	outward = outward.times(1 / (outward.length() + 1e-9))
	left := v.moved.minus(turn.shift(v.at))
	along := left.dot(outward)
	return outward, 1 + (square(left.cross(outward))+square(min(along, 0)))/(square(flowNoise)+square(0.03*along))
}

// normalEquations gathers a least-squares problem in yaw, pitch and roll. The last column is its right side.
type normalEquations [3][4]float64

// add asks that the rotation explain a vector's part in one direction.
func (n *normalEquations) add(v flowVector, direction ray, weight float64) {
	row := [4]float64{
		rotation{yaw: 1}.shift(v.at).dot(direction), rotation{pitch: 1}.shift(v.at).dot(direction),
		rotation{roll: 1}.shift(v.at).dot(direction), v.moved.dot(direction),
	}
	for i := range n {
		for j, value := range row {
			n[i][j] += weight * row[i] * value
		}
	}
}

func (n normalEquations) solve() rotation {
	for i := range n {
		n[i][i] += 1e-6 // keeps it solvable when all the points lie on a line
	}
	for pivot := range n {
		for i := range n {
			if factor := n[i][pivot] / n[pivot][pivot]; i != pivot {
				for j := range n[i] {
					n[i][j] -= factor * n[pivot][j]
				}
			}
		}
	}
	return rotation{n[0][3] / n[0][0], n[1][3] / n[1][1], n[2][3] / n[2][2]}
}

// yawBetween is how far the camera turned rightwards from one picture to another, earlier or later.
func (e egomotion) yawBetween(from, to int) (yaw float64) {
	for _, turn := range e.turns[min(from, to):max(from, to)] {
		yaw += turn.yaw
	}
	if to < from {
		return -yaw
	}
	return yaw
}

// stoppedParallax is in radians a second, and is that of about half a walking pace.
const stoppedParallax = 0.035

// Stopped is the probability that the car stands, given the background's parallax.
func Stopped(parallax float64) float64 { return 1 / (1 + math.Pow(parallax/stoppedParallax, 4)) }

func square(x float64) float64 { return x * x }

// Above is the probability that a value, measured with the given standard deviation, is over a limit.
func Above(value, limit, deviation float64) float64 {
	return math.Erfc((limit-value)/(deviation*math.Sqrt2)) / 2
}
