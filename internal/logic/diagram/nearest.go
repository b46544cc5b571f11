package diagram

// The methods of this file hold an assignment in words, with variable v in bit v%64 of word v/64.

// unreachable exceeds every path's cost, with room to add one without overflow.
const unreachable = 1 << 61

// Accepts reports whether the assignment is a model.
func (d *Diagram) Accepts(assignment []uint64) bool {
	at := d.root
	for at > accept {
		n := &d.nodes[at]
		at = n.off
		if assignment[n.variable>>6]>>(n.variable&63)&1 != 0 {
			at = n.on
		}
	}
	return at == accept
}

// MoveToNearest changes an assignment into the model that is cheapest to reach, when changing
// variable v costs costs[v]. Of equally cheap models it takes the one that keeps
// the first variable in which they differ. It does not allocate.
//
// The diagram must be satisfiable, and the costs non-negative with a sum below 2⁶⁰.
func (d *Diagram) MoveToNearest(assignment []uint64, costs []int64) {
	search := d.searches.Get().(*search)
	for v, cost := range costs[:len(search.prices)] {
		on := -int64(assignment[v>>6] >> (v & 63) & 1)
		search.prices[v] = [2]int64{cost & on, cost &^ on}
	}
	steps := search.steps[2:]
	for i := range steps {
		s := &steps[i]
		s.distance = min(s.off.distance+s.price[0], s.on.distance+s.price[1])
	}

	for s := &search.steps[d.root]; s.price != nil; {
		word, bit := &assignment[s.variable>>6], uint64(1)<<(s.variable&63)
		keep, change := s.off, s.on
		if *word&bit != 0 {
			keep, change = change, keep
		}
		if keep.distance == s.distance {
			s = keep
		} else {
			s = change
			*word ^= bit
		}
	}
	d.searches.Put(search)
}

// A search is the diagram with room for one caller's costs. It is linked by
// pointers, which need no bounds checks.
type search struct {
	prices [][2]int64 // of turning each variable off, and on
	steps  []step     // one for each node
}

type step struct {
	off, on  *step
	price    *[2]int64 // nil in a terminal
	distance int64     // to accept
	variable int32
}

func (d *Diagram) newSearch() any {
	s := &search{steps: make([]step, len(d.nodes))}
	if d.Size() > 0 {
		s.prices = make([][2]int64, d.nodes[2].variable+1) // the first node tests the last variable
	}
	s.steps[reject].distance = unreachable
	for i, n := range d.nodes[2:] {
		s.steps[2+i] = step{off: &s.steps[n.off], on: &s.steps[n.on], price: &s.prices[n.variable], variable: n.variable}
	}
	return s
}
