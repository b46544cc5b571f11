package diagram

// The methods of this file hold an assignment in one word, variable v in bit v,
// and so need a diagram of at most 64 variables.

// unreachable exceeds every path's cost, with room to add one without overflow.
const unreachable = 1 << 61

// Accepts reports whether the assignment is a model.
func (d *Diagram) Accepts(assignment uint64) bool {
	at := d.root
	for at > accept {
		n := &d.nodes[at]
		if at = n.off; assignment>>(n.variable&63)&1 != 0 {
			at = n.on
		}
	}
	return at == accept
}

// Nearest returns the model that is cheapest to reach from start, when changing
// variable v costs costs[v]. Of equally cheap models it takes the one that keeps
// the first variable in which they differ. It does not allocate.
//
// The diagram must be satisfiable, and the costs non-negative with a sum below 2⁶⁰.
func (d *Diagram) Nearest(start uint64, costs []int64) uint64 {
	var price [64][2]int64 // of turning each variable off, and on
	for v, cost := range costs {
		price[v&63][^start>>(v&63)&1] = cost
	}

	scratch := d.distances.Get().(*[]int64)
	nodes := d.nodes
	distance := (*scratch)[:len(nodes)]
	distance[reject], distance[accept] = unreachable, 0
	inner := distance[2:]
	for i, n := range nodes[2:] {
		p := &price[n.variable&63]
		inner[i] = min(distance[n.off]+p[0], distance[n.on]+p[1])
	}

	model := start
	for at := d.root; at > accept; {
		n := &nodes[at]
		bit := uint64(1) << (n.variable & 63)
		keep, change := n.off, n.on
		if start&bit != 0 {
			keep, change = change, keep
		}
		if distance[keep] == distance[at] {
			at = keep
		} else {
			at, model = change, model^bit
		}
	}
	d.distances.Put(scratch)
	return model
}
