package diagram

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// randomClauses may repeat a variable within a clause, with either sign.
func randomClauses(random *rand.Rand, variables, n, shortest, longest int) [][]int {
	clauses := make([][]int, n)
	for i := range clauses {
		for range shortest + random.IntN(longest-shortest+1) {
			clauses[i] = append(clauses[i], (1+random.IntN(variables))*(2*random.IntN(2)-1))
		}
	}
	return clauses
}

func models(clauses [][]int, variables int) []uint64 {
	var found []uint64
	for assignment := range uint64(1) << variables {
		holds := func(literal int) bool { return (assignment>>variableOf(literal)&1 != 0) == (literal > 0) }
		if !slices.ContainsFunc(clauses, func(c []int) bool { return !slices.ContainsFunc(c, holds) }) {
			found = append(found, assignment)
		}
	}
	return found
}

func TestAgreesWithEnumeration(t *testing.T) {
	const variables = 8
	random := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		clauses := randomClauses(random, variables, random.IntN(30), 1, 5)
		want := models(clauses, variables)
		d, err := Compile(t.Context(), clauses)
		if err != nil {
			t.Fatal(err)
		}
		if d.Count(variables).Int64() != int64(len(want)) || d.Satisfiable() != (len(want) > 0) {
			t.Fatalf("%v: %v models, want %d", clauses, d.Count(variables), len(want))
		}
		for assignment := range uint64(1) << variables {
			if d.Accepts([]uint64{assignment}) != slices.Contains(want, assignment) {
				t.Fatalf("%v: wrong on %b", clauses, assignment)
			}
		}

		var clash [][]int
		for _, i := range Clash(t.Context(), clauses, len(clauses)) {
			clash = append(clash, clauses[i])
		}
		if (len(models(clash, variables)) == 0) != (len(want) == 0) {
			t.Fatalf("%v: wrong clash %v", clauses, clash)
		}
		for i := range clash {
			if len(models(slices.Concat(clash[:i], clash[i+1:]), variables)) == 0 {
				t.Fatalf("the clash %v does not need %v", clash, clash[i])
			}
		}
	}
}

func TestMarginalsAgreeWithEnumeration(t *testing.T) {
	const variables = 8
	random := rand.New(rand.NewPCG(3, 3))
	for range 500 {
		clauses := randomClauses(random, variables, random.IntN(12), 1, 5)
		given, want, mass := make([]float64, variables), make([]float64, variables), 0.0
		for v := range given {
			given[v] = []float64{0, 1, 1e-9, random.Float64(), random.Float64(), random.Float64()}[random.IntN(6)]
		}
		for _, model := range models(clauses, variables) {
			weight := 1.0
			for v, p := range given {
				weight *= []float64{1 - p, p}[model>>v&1]
			}
			mass += weight
			for v := range want {
				want[v] += weight * float64(model>>v&1)
			}
		}
		d, err := Compile(t.Context(), clauses)
		if err != nil {
			t.Fatal(err)
		}
		if mass < 1e-20 {
			continue
		}
		got := make([]float64, variables)
		d.NewConditioner(variables).Marginals(given, got)
		if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b/mass) < 1e-9 }) {
			t.Fatalf("%v at %v: got %v, want %v over %v", clauses, given, got, want, mass)
		}
	}
}

func TestGivesUpOnAwkwardClauses(t *testing.T) {
	clauses := randomClauses(rand.New(rand.NewPCG(2, 2)), 41, 100_000, 16, 16)
	if _, err := Compile(t.Context(), clauses); !errors.Is(err, ErrTooLarge) {
		t.Errorf("got %v, want ErrTooLarge", err)
	}
	clauses = append(clauses, []int{1}, []int{-1, 2}, []int{-2})
	if got := Clash(t.Context(), clauses, 3); !slices.Equal(got, []int{100_000, 100_001, 100_002}) {
		t.Errorf("clash %v, want the last three", got)
	}
}

// Pairing variable i with i+12 takes 3×2¹² − 3 nodes, in this order.
func TestSurvivesCollection(t *testing.T) {
	const pairs = 12
	var clauses [][]int
	for i := 1; i <= pairs; i++ {
		clauses = append(clauses, []int{i, -(i + pairs)}, []int{-i, i + pairs})
	}
	b := newBuilder()
	for _, c := range prepare(clauses) {
		if err := b.require(t.Context(), c); err != nil {
			t.Fatal(err)
		}
		b.collect()
	}
	d := Diagram{nodes: b.nodes, root: b.root}
	if got := d.Count(2 * pairs).Int64(); got != 1<<pairs || d.Size() != 3<<pairs-3 {
		t.Errorf("%d models in %d nodes", got, d.Size())
	}
}
