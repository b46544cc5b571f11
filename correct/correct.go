// Package correct gives a box the admissible label set that is cheapest to reach
// from its scores: the post-processing of ROAD-R (Giunchiglia et al., 2022).
//
// A box has one score for each label of the requirements' vocabulary, which is ROAD's
// by default; any other number is a panic. A score of NaN marks a label as unscored: the
// detector knows nothing of it. Such a label is never in a result, and a result
// is admissible in that some choice of the unscored labels meets every requirement.
package correct

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"roadstream/internal/logic/diagram"
	"roadstream/internal/logic/sat"
	"roadstream/rules"
)

// Corrector corrects boxes under one set of Options. It is safe for concurrent
// use, but only the diagram runs in parallel: gophersat solves one box at a time.
type Corrector struct {
	options        Options // resolved: Solver is the one in use
	threshold      float32 // as scores are, so that a score of 0.3 is not over 0.3
	thresholdLogit float64
	requirements   []requirement
	diagram        *diagram.Diagram // nil if gophersat solves
	clauses        [][]int          // for gophersat
	boxes          *sync.Pool       // of *box

	// The solvers add whole numbers, so that ties are exact. A flip costs its weight in steps, and
	// below the lowest step 1 more, so that of two sets of equal weight the one with fewer flips wins.
	stepsPerWeight float64
	costPerStep    int64 // more than there are labels
}

// Result is a corrected box.
type Result struct {
	// Labels is the admissible set.
	Labels rules.Set
	// Flipped holds the labels that correction turned on or off.
	Flipped rules.Set
	// Cost is the policy's price for Flipped.
	Cost float64
	// Background means that no score was over the threshold. Such a box is
	// left alone, and has no labels.
	Background bool
}

// New checks the options and compiles the requirements.
func New(options Options) (*Corrector, error) { return NewContext(context.Background(), options) }

// NewContext is New, but stops when the context ends.
func NewContext(ctx context.Context, options Options) (*Corrector, error) {
	options, err := options.resolve()
	if err != nil {
		return nil, err
	}
	threshold := float32(options.Threshold)
	c := &Corrector{options: options, threshold: threshold, thresholdLogit: logit(threshold)}
	labels := options.Rules.Vocabulary().Len()
	c.boxes = &sync.Pool{New: func() any { return newBox(labels) }}
	c.costPerStep = int64(max(64, labels+1))
	c.stepsPerWeight = min(1e12, 1<<60/(maxWeight*float64(labels)*float64(c.costPerStep)))
	if err := c.compile(ctx); err != nil {
		return nil, fmt.Errorf("rules %s: %w", options.Rules.Name(), err)
	}
	return c, nil
}

func (c *Corrector) compile(ctx context.Context) error {
	requirements, clauses, err := translate(c.options.Rules)
	if err != nil {
		return err
	}
	c.requirements = requirements
	if c.options.Solver != Gophersat {
		c.diagram, err = diagram.Compile(ctx, clauses)
		if errors.Is(err, diagram.ErrTooLarge) && c.options.Solver == Diagram {
			return fmt.Errorf("%w; use the solver auto or gophersat", err)
		}
	}
	var satisfiable bool
	if c.diagram != nil {
		c.options.Solver, satisfiable = Diagram, c.diagram.Satisfiable()
	} else {
		c.options.Solver, c.clauses = Gophersat, clauses
		satisfiable, err = sat.NewBudget(sat.Steps).Satisfiable(ctx, clauses, c.options.Rules.Vocabulary().Len())
		if err != nil {
			return err
		}
	}
	if !satisfiable {
		return contradiction(ctx, c.options.Rules, clauses)
	}
	return nil
}

// Correct returns a box's cheapest admissible set. On the diagram it does not allocate.
// Gophersat takes as long as it needs, so use CorrectContext with requirements that may be hard.
func (c *Corrector) Correct(scores []float32) Result {
	result, _ := c.correct(context.Background(), math.MaxInt64, scores) // which nothing can stop
	return result
}

// CorrectContext is Correct, but gophersat stops when the context ends, or with
// ErrTooHard when it has used up the budget for one box. The diagram never fails.
func (c *Corrector) CorrectContext(ctx context.Context, scores []float32) (Result, error) {
	return c.correct(ctx, sat.Steps, scores)
}

func (c *Corrector) correct(ctx context.Context, steps int64, scores []float32) (Result, error) {
	b := c.predict(scores)
	defer c.boxes.Put(b)
	if slices.Max(b.on) == 0 && !c.options.CorrectBackground {
		return Result{Background: true}, nil
	}
	if c.admits(b) {
		return Result{Labels: b.on.Set()}, nil
	}

	c.weigh(b, scores)
	for label, weight := range b.weights {
		b.costs[label] = 0
		if b.scored.Has(label) {
			b.costs[label] = int64(weight*c.stepsPerWeight+0.5)*c.costPerStep + 1
		}
	}
	copy(b.flipped, b.on)
	if c.diagram != nil {
		c.diagram.MoveToNearest(b.on, b.costs)
	} else if err := moveToNearest(ctx, sat.NewBudget(steps), c.clauses, b.on, b.costs); err != nil {
		return Result{}, fmt.Errorf("rules %s: correcting a box: %w", c.options.Rules.Name(), err)
	}
	for i := range b.on {
		b.on[i] &= b.scored[i]
		b.flipped[i] ^= b.on[i]
	}
	var cost float64
	b.flipped.Each(func(label int) { cost += b.weights[label] })
	return Result{Labels: b.on.Set(), Flipped: b.flipped.Set(), Cost: cost}, nil
}

// admits reports whether exactly the predicted labels break no requirement.
func (c *Corrector) admits(b *box) bool {
	if c.diagram != nil {
		return c.diagram.Accepts(b.on)
	}
	return !slices.ContainsFunc(c.requirements, func(r requirement) bool { return r.brokenBy(b.on, nil) })
}

// Broken returns the requirements that the raw prediction breaks, in the
// readable syntax. One that mentions an unscored label is not broken, since that
// label could satisfy it. So a box with unscored labels may need a flip and yet
// break no single requirement.
func (c *Corrector) Broken(scores []float32) []string {
	b := c.predict(scores)
	defer c.boxes.Put(b)
	var broken []string
	for i := range c.requirements {
		if r := &c.requirements[i]; r.brokenBy(b.on, b.scored) {
			broken = append(broken, r.text)
		}
	}
	return broken
}

// flipMargin is how far past the threshold the paper puts a flipped score.
const flipMargin = 0.001

// Apply rewrites the scores that gave the result so that they predict its
// labels. A flipped score becomes θ ± 0.001, within 0 to 1; the others stay.
func (c *Corrector) Apply(scores []float32, result Result) {
	flipped := [2]float32{float32(max(c.options.Threshold-flipMargin, 0)), float32(min(c.options.Threshold+flipMargin, 1))}
	for label := range result.Flipped.All() {
		scores[label] = flipped[bit(result.Labels.Has(label))]
	}
}

// Solver returns the solver in use: Diagram or Gophersat.
func (c *Corrector) Solver() Solver { return c.options.Solver }

// String describes the configuration for people.
func (c *Corrector) String() string {
	o := c.options
	return fmt.Sprintf("%d requirements (%s), policy %s, threshold %v, solver %s",
		o.Rules.Len(), o.Rules.Name(), o.Policy, c.threshold, o.Solver)
}

// Digest returns a SHA-256, in hexadecimal, of all that decides the results:
// requirements, policy, threshold, weights and solver. File names are not part of it.
func (c *Corrector) Digest() string {
	o := c.options
	settings := fmt.Appendln(nil, o.Rules.Digest(), o.Policy, c.threshold, o.Weights, o.Solver)
	if o.CorrectBackground {
		settings = append(settings, "background"...)
	}
	return fmt.Sprintf("%x", sha256.Sum256(settings))
}
