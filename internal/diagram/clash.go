package diagram

import "slices"

// Clash returns the ascending indices of some clauses that cannot all hold,
// though they can if any one is left out. It returns nil if the clauses are
// satisfiable, or if it finds no such set of at most limit within the budgets.
func Clash(clauses [][]int, limit int) []int {
	b := newBuilder()
	var needed []clause
	candidates := prepare(clauses)
	// The clause that removes the last model is needed, and no later one is.
	for len(needed) <= limit {
		last, ok := b.firstContradiction(slices.Concat(needed, candidates))
		if !ok {
			return nil
		}
		if last < len(needed) {
			return indicesOf(needed)
		}
		last -= len(needed)
		needed, candidates = append(needed, candidates[last]), candidates[:last]
	}
	return nil
}

func (b *builder) firstContradiction(clauses []clause) (int, bool) {
	b.root = accept
	for i, c := range clauses {
		if b.require(c) != nil {
			break
		}
		if b.root == reject {
			return i, true
		}
	}
	return 0, false
}

func indicesOf(clauses []clause) []int {
	indices := make([]int, len(clauses))
	for i, c := range clauses {
		indices[i] = c.index
	}
	slices.Sort(indices)
	return indices
}
