package behaviour

import (
	"context"
	"math/bits"
	"slices"

	"roadstream/internal/watch"
)

const (
	bins         = 64 // on each feature; a set of them is one word
	expertWeight = 2.0
	stateWeight  = 4.0 // of a share of states, beside that of trajectories
	boundPrice   = 0.02
)

// span is the bins from from, up to but without to.
type span struct{ from, to int }

func (s span) bounds() float64 { return float64(min(s.from, 1) + min(bins-s.to, 1)) }

// binned is a trajectory with its states in bins.
type binned struct {
	states [][]int
	// A box earns whole if it holds any of the states, and each for every one that it holds.
	whole, each float64
}

// searchBox returns the box that most nominal trajectories enter and fewest of the experts' do, or nil
// if none is worth its bounds. The share of states that it holds counts too, and gives
// the box its extent. The search is exact on two features, and takes more two at a time.
func searchBox(ctx context.Context, experts, nominal []Trajectory) watch.Formula {
	expertStates, nominalStates := slices.Concat(experts...), slices.Concat(nominal...)
	low, high := robustBounds(slices.Concat(expertStates, nominalStates))
	var paths []binned
	for i, path := range slices.Concat(experts, nominal) {
		b := binned{whole: 1 / float64(len(nominal)), each: stateWeight / float64(len(nominalStates))}
		if i < len(experts) {
			b.whole, b.each = -expertWeight/float64(len(experts)), -expertWeight*stateWeight/float64(len(expertStates))
		}
		for _, s := range path {
			state := make([]int, max(len(s), 2)) // a last, constant feature lets a single one be paired too
			for k, x := range s {
				state[k] = int(min(max((x-low[k])/max(high[k]-low[k], 1e-12)*bins, 0), bins-1))
			}
			b.states = append(b.states, state)
		}
		paths = append(paths, b)
	}
	box, worth := slices.Repeat([]span{{0, bins}}, max(len(low), 2)), 1e-9
	var settled [2]int // the pair that was last improved, which is at its best until another changes
	for {
		next, pair := box, settled
		for a := range box {
			if ctx.Err() != nil {
				return nil
			}
			for b := range a {
				if settled == [2]int{a, b} {
					continue
				}
				if candidate, its := bestPair(paths, box, a, b); its > worth {
					next, pair, worth = candidate, [2]int{a, b}, its+1e-9
				}
			}
		}
		if pair == settled {
			break
		}
		box, settled = next, pair
	}
	if settled == [2]int{} {
		return nil
	}

	var conjunction []watch.Literal
	for k := range low {
		for i, bin := range []int{box[k].from, box[k].to} {
			if sign := float64(1 - 2*i); bin > 0 && bin < bins {
				l := watch.Literal{Weights: make([]float64, len(low)), Bound: sign * (low[k] + (high[k]-low[k])*float64(bin)/bins)}
				l.Weights[k] = sign
				conjunction = append(conjunction, l)
			}
		}
	}
	return watch.Formula{conjunction}
}

// robustBounds is the bounds without far outliers, so that one stray state does not widen every bin.
func robustBounds(states []State) (low, high State) {
	low, high = bounds(states)
	for k := range low {
		values := make([]float64, len(states))
		for i, s := range states {
			values[i] = s[k]
		}
		slices.Sort(values)
		if first, last := values[len(values)/20], values[len(values)-1-len(values)/20]; last > first {
			low[k], high[k] = max(low[k], first-(last-first)/2), min(high[k], last+(last-first)/2)
		}
	}
	return low, high
}

// plane is the trajectories as two features see them.
type plane struct {
	visits [][bins]uint64              // for each trajectory and bin of the first feature, a bit for each of the second
	sums   [bins + 1][bins + 1]float64 // what the states earn in all the bins before these
}

// planeOf keeps the states that the box's other features let in.
func planeOf(paths []binned, box []span, a, b int) *plane {
	p := &plane{visits: make([][bins]uint64, len(paths))}
	for i, path := range paths {
		for _, state := range path.states {
			within := true
			for k, s := range box {
				within = within && (k == a || k == b || state[k] >= s.from && state[k] < s.to)
			}
			if within {
				p.visits[i][state[a]] |= 1 << state[b]
				p.sums[state[a]+1][state[b]+1] += path.each
			}
		}
	}
	for i := 1; i <= bins; i++ {
		for j := 1; j <= bins; j++ {
			p.sums[i][j] += p.sums[i-1][j] + p.sums[i][j-1] - p.sums[i-1][j-1]
		}
	}
	return p
}

// missedGains gives, for each span of a feature, what the trajectories that miss it would have earned.
// Visited has each one's bins. A trajectory misses just the spans that lie within one of its gaps.
func missedGains(paths []binned, visited []uint64) (missed [bins + 1][bins + 1]float64) {
	for i, taken := range visited {
		for free := ^taken; free != 0; {
			from := bits.TrailingZeros64(free)
			to := from + min(bits.TrailingZeros64(taken>>from), bins-from)
			missed[from][to] += paths[i].whole
			free &^= 1<<to - 1
		}
	}
	for from := range bins {
		longer := 0.0
		for to := bins; to > from; to-- {
			longer += missed[from][to]
			missed[from][to] = longer
			if from > 0 {
				missed[from][to] += missed[from-1][to]
			}
		}
	}
	return missed
}

// bestPair tries every two spans of features a and b, with the other features as they are.
func bestPair(paths []binned, box []span, a, b int) (best []span, worth float64) {
	const allWholes = 1 - expertWeight
	base := allWholes
	for k, s := range box {
		if k != a && k != b {
			base -= boundPrice * s.bounds()
		}
	}
	best = slices.Clone(box)
	p, visited := planeOf(paths, box, a, b), make([]uint64, len(paths))
	for from := range bins {
		clear(visited)
		for x := (span{from, from + 1}); x.to <= bins; x.to++ {
			for i := range visited {
				visited[i] |= p.visits[i][x.to-1]
			}
			missed, upper, lower := missedGains(paths, visited), &p.sums[x.to], &p.sums[x.from]
			for y := (span{}); y.from < bins; y.from++ {
				for y.to = y.from + 1; y.to <= bins; y.to++ {
					states := upper[y.to] - lower[y.to] - upper[y.from] + lower[y.from]
					if its := base - missed[y.from][y.to] + states - boundPrice*(x.bounds()+y.bounds()); its > worth+1e-9 {
						best[a], best[b], worth = x, y, its
					}
				}
			}
		}
	}
	return best, worth
}
