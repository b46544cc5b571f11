package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"roadstream/internal/logic/diagram"
	"roadstream/internal/logic/sat"
	"roadstream/rules"
)

const (
	// maxClash is the most clashing requirements that are worth listing.
	maxClash = 50
	// maxPairs bounds the search for redundancy, which holds each requirement against all the others.
	maxPairs = 5000 * 5000
	// maxSteps is the budget of each of the two searches that ask many questions: of every label, and of every requirement.
	maxSteps = 4 * sat.Steps
)

// RulesReport is what is wrong with requirements in themselves.
type RulesReport struct {
	Rules        string `json:"rules"`
	Requirements int    `json:"requirements"`

	// Contradiction means that no set is admissible. Then only Clash is filled in, if one was
	// found: requirements that cannot all hold, though they can if any one is left out.
	Contradiction bool          `json:"contradiction"`
	Clash         []Requirement `json:"clash"`

	NeverOn  Names `json:"never_on"`
	AlwaysOn Names `json:"always_on"`

	// Redundant requirements follow from the rest, so all of them can go at once.
	Redundant []Requirement `json:"redundant"`
	// Unexamined counts the first requirements of a long or hard file, which were not tested for that.
	Unexamined int `json:"unexamined"`
}

// Rules examines requirements.
func Rules(ctx context.Context, r *rules.Rules) (*RulesReport, error) {
	f, written, labels := formulaOf(r), r.Clauses(), r.Vocabulary()
	satisfiable, err := f.allows(ctx, sat.NewBudget(sat.Steps))
	if err != nil {
		return nil, fmt.Errorf("rules %s: %w", r.Name(), err)
	}
	report := &RulesReport{Rules: r.Name(), Requirements: r.Len(), Contradiction: !satisfiable}
	var clash, redundant []int
	var neverOn, alwaysOn rules.Set
	if satisfiable {
		neverOn, alwaysOn, err = f.fixedLabels(ctx, sat.NewBudget(maxSteps))
		if err != nil {
			return nil, fmt.Errorf("rules %s: looking for labels that are never or always on: %w", r.Name(), err)
		}
		redundant, report.Unexamined = f.redundant(ctx, sat.NewBudget(maxSteps))
	} else {
		clash = diagram.Clash(ctx, f.clauses, maxClash)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	report.Clash, report.Redundant = describe(labels, pick(written, clash)), describe(labels, pick(written, redundant))
	report.NeverOn, report.AlwaysOn = Names{labels, neverOn}, Names{labels, alwaysOn}
	return report, nil
}

func (f formula) fixedLabels(ctx context.Context, budget *sat.Budget) (neverOn, alwaysOn rules.Set, err error) {
	for label := range f.labels {
		canBeOn, onErr := f.allows(ctx, budget, label+1)
		canBeOff, offErr := f.allows(ctx, budget, -(label + 1))
		switch {
		case onErr != nil || offErr != nil:
			return neverOn, alwaysOn, cmp.Or(onErr, offErr)
		case !canBeOn:
			neverOn = neverOn.With(label)
		case !canBeOff:
			alwaysOn = alwaysOn.With(label)
		}
	}
	return neverOn, alwaysOn, nil
}

// redundant drops each clause that the others imply, from the last back to first, so that of two
// that say the same the earlier stays. It returns their ascending indices, and how many it did not reach.
func (f formula) redundant(ctx context.Context, budget *sat.Budget) (indices []int, unexamined int) {
	others, n := formula{slices.Clone(f.clauses), f.labels}, len(f.clauses)
	for unexamined = n; unexamined > max(n-maxPairs/n, 0); unexamined-- {
		i := unexamined - 1
		others.clauses = slices.Delete(others.clauses, i, i+1)
		var opposite []int
		for _, literal := range f.clauses[i] {
			opposite = append(opposite, -literal)
		}
		needed, err := others.allows(ctx, budget, opposite...)
		if err != nil {
			break
		}
		if needed {
			others.clauses = append(others.clauses, f.clauses[i])
		} else {
			indices = append(indices, i)
		}
	}
	slices.Reverse(indices)
	return indices, unexamined
}

// allows reports whether the literals hold in some admissible set.
func (f formula) allows(ctx context.Context, budget *sat.Budget, literals ...int) (bool, error) {
	rest, possible := f.assuming(literals...)
	if !possible {
		return false, ctx.Err()
	}
	return budget.Satisfiable(ctx, rest.clauses, f.labels)
}

func pick(clauses []rules.Clause, indices []int) (picked []rules.Clause) {
	for _, i := range indices {
		picked = append(picked, clauses[i])
	}
	return picked
}
