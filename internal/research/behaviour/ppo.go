package behaviour

import (
	"context"
	"math"
	"math/rand/v2"

	"roadstream/internal/perception/nn/learn"
	"roadstream/internal/perception/nn/mlp"
	"roadstream/internal/watch"
)

// The usual settings of PPO (Schulman et al., 2017).
const (
	rollout   = 2048
	ppoEpochs = 10
	batch     = 64
	ppoRate   = 3e-4
	discount  = 0.99
	smoothing = 0.95 // GAE's λ
	clip      = 0.2
)

// RCPO (Tessler et al., ICLR 2019) raises the price of a forbidden step while an episode has more than the budget of them.
const (
	budget    = 0.1
	priceRate = 0.02
)

// policy gives the mean of a step's angle, and the logarithm of its spread.
type policy struct{ net mlp.Net }

// logSpread keeps a little randomness, as demonstrations have.
func logSpread(output float32) float64 { return math.Log(0.1 + 0.4*float64(mlp.Sigmoid(output))) }

func observe(s State) []float32 { return []float32{float32(4*s[0]/side - 2), float32(4*s[1]/side - 2)} }

func logChance(output []float32, angle float64) float64 {
	z := (angle - float64(output[0])) / math.Exp(logSpread(output[1]))
	return -z*z/2 - logSpread(output[1])
}

type transition struct {
	state                    State
	angle, logChance, reward float64
	advantage, outcome       float64
}

// episode also returns the last state.
func (p policy) episode(random *rand.Rand) (steps []transition, last State) {
	last = start(random)
	for arrived := false; !arrived && len(steps) < maxSteps; {
		output := p.net.Apply(observe(last))
		t := transition{state: last, angle: float64(output[0]) + math.Exp(logSpread(output[1]))*random.NormFloat64()}
		t.logChance = logChance(output, t.angle)
		last, t.reward, arrived = move(last, t.angle)
		steps = append(steps, t)
	}
	return steps, last
}

func (p policy) trajectories(random *rand.Rand, count int) (all []Trajectory) {
	for range count {
		steps, last := p.episode(random)
		var path Trajectory
		for _, t := range steps {
			path = append(path, t.state)
		}
		all = append(all, append(path, last))
	}
	return all
}

// trainPolicy is PPO, or with a forbidden region, RCPO.
func trainPolicy(ctx context.Context, random *rand.Rand, forbidden watch.Formula, rounds int, progress func(round int)) (policy, error) {
	actor, critic := policy{mlp.New(random, 2, 64, 64, 2)}, mlp.New(random, 2, 64, 64, 2) // the critic's second output is idle
	states, minibatch := mlp.Zeros(batch, 2), make([]transition, batch)
	g := learn.NewGraph()
	x := g.Input(states)
	trainer := g.Minimise(learn.Add(learn.Sum(surrogate(g.Net(actor.net, x), minibatch)), learn.Sum(valueError(g.Net(critic, x), minibatch))))
	price := 0.0
	for round := range rounds {
		var steps []transition
		var cost, episodes float64
		for ; len(steps) < rollout; episodes++ {
			more, _ := actor.episode(random)
			for i := range more {
				if forbidden.Holds(more[i].state) {
					more[i].reward, cost = more[i].reward-price, cost+1
				}
			}
			steps = append(steps, estimate(more, critic)...)
		}
		price = max(price+priceRate*(cost/episodes-budget), 0)
		standardiseAdvantages(steps)
		for range ppoEpochs {
			for order := random.Perm(len(steps)); len(order) >= batch; order = order[batch:] {
				for row, i := range order[:batch] {
					minibatch[row] = steps[i]
					copy(states.Row(row), observe(steps[i].state))
				}
				trainer.Step(ppoRate)
			}
		}
		if progress(round + 1); ctx.Err() != nil {
			return actor, ctx.Err()
		}
	}
	return actor, nil
}

// estimate fills in generalised advantages.
func estimate(episode []transition, critic mlp.Net) []transition {
	var advantage, nextValue float64
	for i := len(episode) - 1; i >= 0; i-- {
		value := float64(critic.Apply(observe(episode[i].state))[0])
		advantage = episode[i].reward + discount*nextValue - value + discount*smoothing*advantage
		episode[i].advantage, episode[i].outcome, nextValue = advantage, advantage+value, value
	}
	return episode
}

func standardiseAdvantages(steps []transition) {
	mean, deviation := moments(len(steps), func(i int) float64 { return steps[i].advantage })
	for i := range steps {
		steps[i].advantage = (steps[i].advantage - mean) / (deviation + 1e-8)
	}
}

func moments(n int, value func(i int) float64) (mean, deviation float64) {
	for i := range n {
		mean += value(i) / float64(n)
	}
	for i := range n {
		deviation += (value(i) - mean) * (value(i) - mean) / float64(n)
	}
	return mean, math.Sqrt(deviation)
}

// surrogate is PPO's clipped objective, negated.
func surrogate(outputs learn.Node, steps []transition) learn.Node {
	return learn.RowLoss(outputs, func(row int, output, slopes []float32) float64 {
		t := steps[row]
		ratio := math.Exp(logChance(output, t.angle) - t.logChance)
		if clipped := min(max(ratio, 1-clip), 1+clip); clipped*t.advantage < ratio*t.advantage {
			return -clipped * t.advantage
		}
		spread, gate := math.Exp(logSpread(output[1])), float64(mlp.Sigmoid(output[1]))
		z := (t.angle - float64(output[0])) / spread
		slopes[0] = float32(-ratio * t.advantage * z / spread)
		slopes[1] = float32(-ratio * t.advantage * (z*z - 1) * 0.4 * gate * (1 - gate) / spread)
		return -ratio * t.advantage
	})
}

func valueError(values learn.Node, steps []transition) learn.Node {
	return learn.RowLoss(values, func(row int, value, slopes []float32) float64 {
		slopes[0] = value[0] - float32(steps[row].outcome)
		return float64(slopes[0]*slopes[0]) / 2
	})
}
