package audit

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"slices"

	"roadstream/internal/logic/diagram"
	"roadstream/internal/logic/labelset"
	"roadstream/internal/logic/sat"
	"roadstream/rules"
)

// maxSplits bounds the time of a count. Each split follows a diagram that ran out of its budget.
const maxSplits = 100

// ErrUncountable means that the requirements are too tangled to count in reasonable time.
var ErrUncountable = fmt.Errorf("the admissible sets cannot be counted: the rules are too large for a decision diagram, even after the budget of %d splits", maxSplits)

// A formula is requirements as the solvers take them: literal v+1 says that label v is on, and -(v+1) off.
type formula struct {
	clauses [][]int
	labels  int // the vocabulary's, or up to the highest that a clause names
}

func formulaOf(r *rules.Rules) formula {
	f := formula{clauses: labelset.Clauses(r), labels: r.Vocabulary().Len()}
	for _, literal := range slices.Concat(f.clauses...) {
		f.labels = max(f.labels, literal, -literal)
	}
	return f
}

// assuming returns what is left of the clauses when the literals hold, and false if they break one.
func (f formula) assuming(literals ...int) (formula, bool) {
	truth := make([]int8, 2*f.labels+1) // of each literal, offset by f.labels
	for _, literal := range literals {
		if truth[f.labels+literal] < 0 {
			return f, false
		}
		truth[f.labels+literal], truth[f.labels-literal] = 1, -1
	}
	holds := func(literal int) bool { return truth[f.labels+literal] > 0 }
	fails := func(literal int) bool { return truth[f.labels+literal] < 0 }

	rest := formula{labels: f.labels}
	for _, clause := range f.clauses {
		if slices.ContainsFunc(clause, holds) {
			continue
		}
		if slices.ContainsFunc(clause, fails) {
			clause = slices.DeleteFunc(slices.Clone(clause), fails)
			if len(clause) == 0 {
				return f, false
			}
		}
		rest.clauses = append(rest.clauses, clause)
	}
	return rest, true
}

// Count returns the number of admissible sets, and of the labels that they are drawn from.
func Count(ctx context.Context, r *rules.Rules) (sets *big.Int, labels int, err error) {
	f, splits := formulaOf(r), maxSplits
	// A diagram may run out of its budget long before it meets a contradiction that gophersat finds at once.
	satisfiable, err := f.allows(ctx, sat.NewBudget(sat.Steps))
	if err != nil || !satisfiable {
		return new(big.Int), f.labels, err
	}
	sets, err = f.count(ctx, &splits)
	return sets, f.labels, err
}

// count takes requirements that do not compile in two halves: with their busiest label on, and off.
func (f formula) count(ctx context.Context, splits *int) (*big.Int, error) {
	switch d, err := diagram.Compile(ctx, f.clauses); {
	case err == nil:
		return d.Count(f.labels), nil
	case !errors.Is(err, diagram.ErrTooLarge):
		return nil, err
	}
	*splits--
	if *splits < 0 {
		return nil, ErrUncountable
	}
	total, busiest := new(big.Int), f.busiest()
	for _, literal := range []int{busiest, -busiest} {
		if half, possible := f.assuming(literal); possible {
			sets, err := half.count(ctx, splits)
			if err != nil {
				return nil, err
			}
			total.Add(total, sets)
		}
	}
	// Neither half mentions the label, so each counted both of its values.
	return total.Rsh(total, 1), nil
}

func (f formula) busiest() int {
	mentions := make([]int, f.labels+1)
	for _, clause := range f.clauses {
		for _, literal := range clause {
			mentions[max(literal, -literal)]++
		}
	}
	return slices.Index(mentions, slices.Max(mentions))
}
