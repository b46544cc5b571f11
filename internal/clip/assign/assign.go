// Package assign solves the linear assignment problem by shortest augmenting paths
// (Jonker and Volgenant, 1987).
package assign

import (
	"math"
	"slices"
)

// Solver keeps its working memory between calls. The zero value is ready.
type Solver struct {
	rowPrice, colPrice, slack []float64
	owner, from, choice       []int
	visited                   []bool
}

// Best pairs rows with columns, each at most once, for the greatest total gain. gain is a matrix
// in row-major order, in which only positive entries may be paired. The result gives each row's
// column, or -1, and is valid until the next call.
func (s *Solver) Best(gain []float64, rows, cols int) []int {
	s.choice = filled(s.choice, rows, -1)
	// Columns past the real ones leave a row unpaired; the last is where each search starts.
	root := max(rows, cols)
	s.rowPrice = filled(s.rowPrice, rows, 0)
	s.colPrice = filled(s.colPrice, root+1, 0)
	s.owner = filled(s.owner, root+1, -1)
	s.from = filled(s.from, root+1, 0)
	for row := range rows {
		if slices.ContainsFunc(gain[row*cols:][:cols], func(g float64) bool { return g > 0 }) {
			s.augment(gain, cols, row, root)
		}
	}
	for col, row := range s.owner[:cols] {
		if row >= 0 && gain[row*cols+col] > 0 {
			s.choice[row] = col
		}
	}
	return s.choice
}

// augment gives start a column, moving other rows along the cheapest path to a free one.
func (s *Solver) augment(gain []float64, cols, start, root int) {
	s.slack = filled(s.slack, root+1, math.Inf(1))
	s.visited = filled(s.visited, root+1, false)
	s.owner[root] = start
	at := root
	for s.owner[at] >= 0 {
		s.visited[at] = true
		row, step, next := s.owner[at], math.Inf(1), -1
		for col := range root {
			if s.visited[col] {
				continue
			}
			cost := -s.rowPrice[row] - s.colPrice[col]
			if col < cols && gain[row*cols+col] > 0 {
				cost -= gain[row*cols+col]
			}
			if cost < s.slack[col] {
				s.slack[col], s.from[col] = cost, at
			}
			// Most entries tie at no gain: a free column ends the search at once.
			if s.slack[col] < step || s.slack[col] == step && s.owner[col] < 0 {
				step, next = s.slack[col], col
			}
		}
		for col, visited := range s.visited {
			if visited {
				s.rowPrice[s.owner[col]] += step
				s.colPrice[col] -= step
			} else {
				s.slack[col] -= step
			}
		}
		at = next
	}
	for ; at != root; at = s.from[at] {
		s.owner[at] = s.owner[s.from[at]]
	}
}

func filled[T any](s []T, n int, v T) []T {
	s = slices.Grow(s[:0], n)[:n]
	for i := range s {
		s[i] = v
	}
	return s
}
