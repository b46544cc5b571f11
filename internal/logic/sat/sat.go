// Package sat puts gophersat's searches under a budget and a context, for which it has no means of its own.
//
// Clauses are written as in DIMACS: literal v+1 says that variable v is on, and -(v+1) that it is off.
package sat

import (
	"context"
	"errors"
	"fmt"

	"github.com/crillab/gophersat/solver"
)

// Steps is the budget of one question. Steps stand for work and not for time,
// so every machine gives up at the same place.
const Steps = 1_000_000_000

// The prices make a step take about as long in a small problem as in a large one.
const (
	stepsToLoadLiteral = 16
	stepsPerConflict   = 10_000 // and one for each so many literals, which must be propagated
	literalsPerStep    = 64
)

// ErrTooHard is wrapped by the error of a search that used up its budget.
var ErrTooHard = errors.New("the requirements are too hard to solve")

// Budget is the steps that some searches may take together.
type Budget struct{ limit, spent int64 }

// NewBudget returns a budget of so many steps.
func NewBudget(steps int64) *Budget { return &Budget{limit: steps} }

func (b *Budget) spend(ctx context.Context, steps int64) error {
	if b.spent += steps; b.spent > b.limit {
		return fmt.Errorf("%w: gophersat found no answer within its budget of %d million steps; use fewer or simpler ones",
			ErrTooHard, b.limit/1e6)
	}
	return ctx.Err()
}

// Satisfiable reports whether all the clauses can hold.
func (b *Budget) Satisfiable(ctx context.Context, clauses [][]int, variables int) (bool, error) {
	var status solver.Status
	err := b.search(ctx, clauses, variables, nil, nil, func(s *solver.Solver) { status = s.Solve() })
	return err == nil && status == solver.Sat, err
}

// Cheapest returns a model of satisfiable clauses in which the costly literals that hold
// weigh least. It returns none that is not proven to be the cheapest.
//
// It avoids gophersat's maxsat package, which orders costs by map iteration and so does not repeat itself.
func (b *Budget) Cheapest(ctx context.Context, clauses [][]int, variables int, costly, weights []int) ([]bool, error) {
	var literals []solver.Lit
	for _, literal := range costly {
		literals = append(literals, solver.IntToLit(int32(literal)))
	}
	var model []bool
	err := b.search(ctx, clauses, variables, literals, weights, func(s *solver.Solver) {
		s.Minimize()
		model = s.Model()
	})
	if err != nil {
		return nil, err
	}
	return model, nil
}

// turn lets one search run at a time, as gophersat 1.4 learns clauses in a global buffer.
var turn = make(chan struct{}, 1)

func (b *Budget) search(ctx context.Context, clauses [][]int, variables int, costly []solver.Lit,
	weights []int, solve func(*solver.Solver)) error {
	var literals int64
	for _, clause := range clauses {
		literals += int64(len(clause))
	}
	if err := b.spend(ctx, literals*stepsToLoadLiteral); err != nil {
		return err
	}
	select {
	case turn <- struct{}{}:
		defer func() { <-turn }()
	case <-ctx.Done():
		return ctx.Err()
	}

	problem := solver.ParseSliceNb(clauses, variables)
	problem.SetCostFunc(costly, weights)
	conflict := func() error { return b.spend(ctx, stepsPerConflict+literals/literalsPerStep) }
	return supervise(solver.New(problem), solve, conflict)
}
