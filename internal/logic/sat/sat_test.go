package sat

import (
	"context"
	"errors"
	"math/rand/v2"
	"testing"
)

// pigeons says that one more pigeon than there are holes each have a hole to themselves.
func pigeons(holes int) (clauses [][]int, variables int) {
	for pigeon := range holes + 1 {
		var somewhere []int
		for hole := 1; hole <= holes; hole++ {
			somewhere = append(somewhere, pigeon*holes+hole)
			for other := range pigeon {
				clauses = append(clauses, []int{-(pigeon*holes + hole), -(other*holes + hole)})
			}
		}
		clauses = append(clauses, somewhere)
	}
	return clauses, (holes + 1) * holes
}

func randomClauses() (clauses [][]int, variables int) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 100_000 {
		var clause []int
		for _, variable := range random.Perm(41)[:12] {
			clause = append(clause, (variable+1)*(2*random.IntN(2)-1))
		}
		clauses = append(clauses, clause)
	}
	return clauses, 41
}

func TestGivesUpAtTheSameStep(t *testing.T) {
	for name, problem := range map[string]func() ([][]int, int){
		"pigeons": func() ([][]int, int) { return pigeons(12) }, "random": randomClauses,
	} {
		clauses, variables := problem()
		budgets := []*Budget{NewBudget(Steps / 40), NewBudget(Steps / 40)}
		for _, budget := range budgets {
			if _, err := budget.Satisfiable(t.Context(), clauses, variables); !errors.Is(err, ErrTooHard) {
				t.Errorf("%s: %v", name, err)
			}
		}
		if *budgets[0] != *budgets[1] {
			t.Errorf("%s: gave up at %v, then at %v", name, *budgets[0], *budgets[1])
		}
	}
	// A search that was cut off leaves nothing behind.
	clauses, variables := pigeons(5)
	if satisfiable, err := NewBudget(Steps).Satisfiable(t.Context(), clauses, variables); satisfiable || err != nil {
		t.Errorf("six pigeons in five holes: %v, %v", satisfiable, err)
	}
}

func TestGivesNoUnprovenOptimum(t *testing.T) {
	clauses, variables := pigeons(12)
	// One costly variable excuses every clause. That is soon found, but not that it is needed.
	for i := range clauses {
		clauses[i] = append(clauses[i], variables+1)
	}
	model, err := NewBudget(Steps/100).Cheapest(t.Context(), clauses, variables+1, []int{variables + 1}, []int{1})
	if model != nil || !errors.Is(err, ErrTooHard) {
		t.Errorf("got %v, %v", model, err)
	}
}

// impatient is a context that ends when it has been asked often enough.
type impatient struct {
	context.Context
	asked int
}

func (c *impatient) Err() error {
	if c.asked++; c.asked > 100 {
		return context.Canceled
	}
	return nil
}

func TestStopsInMidSearch(t *testing.T) {
	clauses, variables := pigeons(12)
	if _, err := NewBudget(1<<62).Satisfiable(&impatient{Context: t.Context()}, clauses, variables); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
