package behaviour

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"roadstream/internal/watch"
)

// probesFor returns some of the states, and as many from anywhere within their bounds.
func probesFor(random *rand.Rand, states []State) (probes []State) {
	low, high := bounds(states)
	for range 2000 {
		anywhere := make(State, len(low))
		for k := range anywhere {
			anywhere[k] = low[k] + random.Float64()*(high[k]-low[k])
		}
		probes = append(probes, anywhere, states[random.IntN(len(states))])
	}
	return probes
}

func bounds(states []State) (low, high State) {
	low, high = slices.Clone(states[0]), slices.Clone(states[0])
	for _, s := range states {
		for k, x := range s {
			low[k], high[k] = min(low[k], x), max(high[k], x)
		}
	}
	return low, high
}

func share(states []State, holds func(State) bool) float64 {
	count := 0
	for _, s := range states {
		if holds(s) {
			count++
		}
	}
	return float64(count) / float64(max(len(states), 1))
}

// tolerance is the share of the probes on which a simpler formula may differ.
const tolerance = 0.005

// simplify drops each conjunction, literal and weight that makes next to no difference. The features
// must have a mean of zero, so that a weight can go without moving the bound.
func simplify(exact watch.Formula, probes []State) (f watch.Formula) {
	want := make([]bool, len(probes))
	for i, s := range probes {
		want[i] = exact.Holds(s)
	}
	try := func(edit func(watch.Formula) watch.Formula) {
		simpler, wrong := edit(clone(f)), 0
		for i, s := range probes {
			if simpler.Holds(s) != want[i] {
				wrong++
			}
		}
		if float64(wrong) <= tolerance*float64(len(probes)) {
			f = simpler
		}
	}
	f = clone(exact)
	for j := len(f) - 1; j >= 0; j-- {
		try(func(f watch.Formula) watch.Formula { return slices.Delete(f, j, j+1) })
	}
	for j := range f {
		for i := len(f[j]) - 1; i >= 0; i-- {
			try(func(f watch.Formula) watch.Formula { f[j] = slices.Delete(f[j], i, i+1); return f })
		}
		for i := range f[j] {
			for k := range f[j][i].Weights {
				try(func(f watch.Formula) watch.Formula { f[j][i].Weights[k] = 0; return f })
			}
		}
	}
	return f
}

func clone(f watch.Formula) (copied watch.Formula) {
	for _, conjunction := range f {
		conjunction = slices.Clone(conjunction)
		for i := range conjunction {
			conjunction[i].Weights = slices.Clone(conjunction[i].Weights)
		}
		copied = append(copied, conjunction)
	}
	return copied
}

// scaling standardises states, and turns a formula on those back into one on the features as given.
type scaling struct{ mean, deviation State }

func scalingOf(states []State) (s scaling) {
	for k := range states[0] {
		mean, deviation := moments(len(states), func(i int) float64 { return states[i][k] })
		if deviation <= 1e-9*math.Abs(mean) { // a constant
			deviation = 1
		}
		s.mean, s.deviation = append(s.mean, mean), append(s.deviation, deviation)
	}
	return s
}

func (s scaling) apply(states []State) (standard []State) {
	for _, state := range states {
		z := make(State, len(state))
		for k, x := range state {
			z[k] = (x - s.mean[k]) / s.deviation[k]
		}
		standard = append(standard, z)
	}
	return standard
}

// undo gives each literal's strongest feature a weight of 1, and rounds to what a person can read.
func (s scaling) undo(standard watch.Formula) watch.Formula {
	f := clone(standard)
	for _, conjunction := range f {
		for i := range conjunction {
			l, strongest := &conjunction[i], 0
			for k, w := range l.Weights {
				if math.Abs(w) > math.Abs(l.Weights[strongest]) {
					strongest = k
				}
			}
			unit := math.Abs(l.Weights[strongest]) / s.deviation[strongest]
			l.Bound /= unit
			for k := range l.Weights {
				l.Weights[k], _ = strconv.ParseFloat(strconv.FormatFloat(l.Weights[k]/s.deviation[k]/unit, 'g', 3, 64), 64)
				l.Bound += l.Weights[k] * s.mean[k]
			}
			decimals := max(2-int(math.Floor(math.Log10(s.deviation[strongest]))), 0)
			l.Bound, _ = strconv.ParseFloat(strconv.FormatFloat(l.Bound, 'f', decimals, 64), 64)
		}
	}
	return f
}
