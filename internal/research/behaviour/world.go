// Package behaviour learns which states are forbidden from trajectories that mostly avoid them: by the
// method of Baert, Leroux and Simoens (NeSy 2023), or by a search for one box. docs/behaviour.md describes both.
package behaviour

import (
	"math"
	"math/rand/v2"

	"roadstream/internal/watch"
)

// State is the value of each feature.
type State = []float64

// Trajectory is one agent's states, in order.
type Trajectory = []State

// Progress is told how far a task has come. It may be called from several goroutines.
type Progress func(what string, done, total int)

// The paper's world is a square, crossed from its bottom left to its top right in steps of one.
const (
	side     = 20.0
	maxSteps = 80
)

// WorldFeatures name a state of the world.
var WorldFeatures = []string{"x", "y"}

// Regions are what may be forbidden. The paper gives no geometry: the box is inferred from its rules and their IoUs.
var Regions = map[string]watch.Formula{
	"box":   {{{Weights: []float64{-1, 0}, Bound: -12.5}, {Weights: []float64{0, 1}, Bound: 7.5}}},
	"wedge": {{{Weights: []float64{0.4, 1}, Bound: 12.2}, {Weights: []float64{-1, -0.4}, Bound: -15.8}}},
}

func start(random *rand.Rand) State { return State{random.Float64(), random.Float64()} }

func toGoal(s State) float64 { return math.Hypot(side-0.5-s[0], side-0.5-s[1]) }

// move steps at an angle from the diagonal. Each step costs 1, less the distance that it gains: that
// favours the same shortest path, and is much quicker to learn from.
func move(s State, angle float64) (next State, reward float64, arrived bool) {
	dy, dx := math.Sincos(math.Pi/4 + angle)
	next = State{min(max(s[0]+dx, 0), side), min(max(s[1]+dy, 0), side)}
	return next, toGoal(s) - toGoal(next) - 1, toGoal(next) < 1
}
