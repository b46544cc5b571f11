package correct_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"roadstream/correct"
	"roadstream/rules"
)

// A puzzle has rules on so few labels that every set of them can be tried.
type puzzle struct {
	correct.Options
	labels []int
	scores []float32
}

func randomPuzzle(random *rand.Rand) puzzle {
	p := puzzle{labels: random.Perm(rules.NumLabels)[:2+random.IntN(7)]}
	var text strings.Builder
	for range 1 + random.IntN(3*len(p.labels)) {
		for range 1 + random.IntN(3) + random.IntN(3) {
			fmt.Fprint(&text, rules.Literal{Label: p.labels[random.IntN(len(p.labels))], Negated: random.IntN(2) == 0}, " ")
		}
		text.WriteString("\n")
	}
	p.Rules = parse(text.String())
	p.Policy = policies[random.IntN(len(policies))]
	p.Threshold = float64(1+random.IntN(9)) / 10
	for range rules.NumLabels {
		p.Weights = append(p.Weights, []float64{0, 0.25, 0.5, 1, random.Float64()}[random.IntN(5)])
		p.scores = append(p.scores, []float32{0, 1, unscored, float32(p.Threshold), random.Float32(), random.Float32()}[random.IntN(6)])
	}
	return p
}

func (p puzzle) predicted(label int) bool { return p.scores[label] > float32(p.Threshold) }
func (p puzzle) scored(label int) bool    { return !math.IsNaN(float64(p.scores[label])) }

func (p puzzle) weight(label int) float64 {
	logit := func(o float64) float64 {
		o = min(max(o, 1e-6), 1-1e-6)
		return math.Log(o) - math.Log(1-o)
	}
	o := float64(p.scores[label])
	switch {
	case p.Policy == correct.Likelihood:
		return math.Abs(logit(o) - logit(float64(float32(p.Threshold))))
	case p.Policy == correct.MD:
		return 1
	case p.Policy == correct.AP:
		return p.Weights[label]
	case p.predicted(label):
		return p.Weights[label] * o
	default:
		return p.Weights[label] * (1 - o)
	}
}

// answers returns every admissible result, cheap or not.
func (p puzzle) answers() []correct.Result {
	var all []correct.Result
	for choice := range 1 << len(p.labels) {
		var full rules.Set
		var r correct.Result
		for label := range rules.NumLabels {
			on := p.predicted(label)
			if i := slices.Index(p.labels, label); i >= 0 {
				on = choice>>i&1 != 0
			}
			if on {
				full = full.With(label)
			}
			if on && p.scored(label) {
				r.Labels = r.Labels.With(label)
			}
			if on != p.predicted(label) && p.scored(label) {
				r.Flipped, r.Cost = r.Flipped.With(label), r.Cost+p.weight(label)
			}
		}
		if len(p.Rules.Broken(full)) == 0 {
			all = append(all, r)
		}
	}
	return all
}

func (p puzzle) check(answers []correct.Result) error {
	c, err := correct.New(p.Options)
	if errors.Is(err, correct.ErrContradiction) && len(answers) == 0 {
		return nil
	}
	if err != nil {
		return err
	}
	got := c.Correct(p.scores)
	if !slices.ContainsFunc(answers, func(a correct.Result) bool {
		return a.Labels == got.Labels && a.Flipped == got.Flipped && math.Abs(a.Cost-got.Cost) < 1e-9
	}) {
		return fmt.Errorf("%+v is not admissible at that cost", got)
	}
	rounding := map[correct.Solver]float64{correct.Diagram: 1e-9, correct.Gophersat: 1e-5}[p.Solver]
	for _, a := range answers {
		winsTie := p.Solver == correct.Diagram && a.Cost <= got.Cost && a.Flipped.Len() < got.Flipped.Len()
		if a.Cost < got.Cost-rounding || winsTie {
			return fmt.Errorf("%+v is better than %+v", a, got)
		}
	}
	return nil
}

func TestAgreesWithBruteForce(t *testing.T) {
	for seed := range uint64(5000) {
		p := randomPuzzle(rand.New(rand.NewPCG(seed, 0)))
		answers := p.answers()
		for _, p.Solver = range solvers {
			if err := p.check(answers); err != nil {
				t.Fatalf("seed %d, %s, %s, rules %q: %v", seed, p.Solver, p.Policy, p.Rules.Clauses(), err)
			}
		}
	}
}
