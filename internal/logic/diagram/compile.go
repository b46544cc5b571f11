package diagram

import (
	"cmp"
	"context"
	"errors"
	"slices"
)

// The budgets count nodes and steps, not time, so that every machine makes the
// same choice for the same clauses.
const (
	maxNodes = 100_000
	maxSteps = 20_000_000

	// Looking a node up in the hash table takes about as long as this many visits.
	stepsPerLookup = 8
)

// ErrTooLarge means that the clauses did not compile within the budgets.
var ErrTooLarge = errors.New("too large for a decision diagram")

// Compile returns the diagram of the clauses, ErrTooLarge, or the context's error.
func Compile(ctx context.Context, clauses [][]int) (*Diagram, error) {
	b := newBuilder()
	for _, c := range prepare(clauses) {
		if err := b.require(ctx, c); err != nil {
			return nil, err
		}
	}
	b.collect()
	d := &Diagram{nodes: b.nodes, root: b.root}
	d.searches.New = d.newSearch
	return d, nil
}

type clause struct {
	index    int   // in the caller's list
	literals []int // by ascending variable, each variable once
}

func variableOf(literal int) int32 { return int32(max(literal, -literal) - 1) }

// prepare drops the clauses that always hold, and puts short ones first: they
// rule out most, which keeps the diagram small on the way.
func prepare(clauses [][]int) []clause {
	var prepared []clause
	for i, literals := range clauses {
		literals = slices.Clone(literals)
		slices.SortFunc(literals, func(a, b int) int { return cmp.Compare(variableOf(a), variableOf(b)) })
		literals = slices.Compact(literals)
		if !alwaysHolds(literals) {
			prepared = append(prepared, clause{i, literals})
		}
	}
	slices.SortStableFunc(prepared, func(a, b clause) int { return cmp.Compare(len(a.literals), len(b.literals)) })
	return prepared
}

func alwaysHolds(sorted []int) bool {
	for i := 1; i < len(sorted); i++ {
		if sorted[i] == -sorted[i-1] {
			return true
		}
	}
	return false
}

// A builder narrows a diagram, one clause at a time.
type builder struct {
	nodes  []node
	root   ref
	unique map[node]ref
	memo   []result // for each node, what conjoin last made of it
	round  int      // counts clauses, so that memo need not be cleared
	steps  int
}

type result struct {
	round int
	node  ref
}

func newBuilder() *builder {
	b := &builder{root: accept}
	b.clear()
	return b
}

func (b *builder) clear() {
	terminal := node{variable: terminalVariable}
	b.nodes = []node{reject: terminal, accept: terminal}
	b.memo = make([]result, len(b.nodes))
	b.unique = make(map[node]ref)
}

// require removes the models that break the clause.
func (b *builder) require(ctx context.Context, c clause) error {
	b.round++
	b.root = b.conjoin(b.root, c.literals)
	if len(b.nodes) > 2*maxNodes {
		if b.collect(); len(b.nodes) > maxNodes {
			return ErrTooLarge
		}
	}
	if b.steps > maxSteps {
		return ErrTooLarge
	}
	return ctx.Err()
}

// conjoin returns the models of at that satisfy one of the literals.
func (b *builder) conjoin(at ref, literals []int) ref {
	b.steps++
	if at == reject || len(literals) == 0 {
		return reject
	}
	n, first := b.nodes[at], variableOf(literals[0])
	if first < n.variable {
		off, on := b.branch(at, at, literals)
		return b.node(node{first, off, on})
	}
	// The literals left are those from n's variable on, so n alone is the key.
	if known := b.memo[at]; known.round == b.round {
		return known.node
	}
	narrowed := n
	if first == n.variable {
		narrowed.off, narrowed.on = b.branch(n.off, n.on, literals)
	} else {
		narrowed.off, narrowed.on = b.conjoin(n.off, literals), b.conjoin(n.on, literals)
	}
	made := at
	if narrowed != n {
		made = b.node(narrowed)
	}
	b.memo[at] = result{b.round, made}
	return made
}

// branch narrows the side on which the first literal fails.
func (b *builder) branch(off, on ref, literals []int) (ref, ref) {
	if literals[0] > 0 {
		return b.conjoin(off, literals[1:]), on
	}
	return off, b.conjoin(on, literals[1:])
}

// node returns the one node that stands for n.
func (b *builder) node(n node) ref {
	if n.off == n.on {
		return n.off
	}
	b.steps += stepsPerLookup
	at, ok := b.unique[n]
	if !ok {
		at = ref(len(b.nodes))
		b.nodes, b.memo = append(b.nodes, n), append(b.memo, result{})
		b.unique[n] = at
	}
	return at
}

// collect drops the nodes that the root no longer reaches. It lists the rest by
// descending variable, so that in a pass a node seldom waits for the one before.
func (b *builder) collect() {
	old := b.nodes
	reached := make([]bool, len(old))
	reached[b.root] = true
	var live []ref
	for at := ref(len(old) - 1); at > accept; at-- {
		if reached[at] {
			reached[old[at].off], reached[old[at].on] = true, true
			live = append(live, at)
		}
	}
	slices.SortFunc(live, func(x, y ref) int { return cmp.Compare(old[y].variable, old[x].variable) })

	b.clear()
	moved := make([]ref, len(old))
	moved[accept] = accept
	for _, at := range live {
		n := old[at]
		moved[at] = b.node(node{n.variable, moved[n.off], moved[n.on]})
	}
	b.root = moved[b.root]
}

// Clash returns the ascending indices of some clauses that cannot all hold,
// though they can if any one is left out. It returns nil if the clauses are
// satisfiable, or if it finds no such set of at most limit within the budgets
// and before the context ends.
func Clash(ctx context.Context, clauses [][]int, limit int) []int {
	b := newBuilder()
	var needed []clause
	candidates := prepare(clauses)
	// The clause that removes the last model is needed, and no later one is.
	for len(needed) <= limit {
		last, ok := b.firstContradiction(ctx, slices.Concat(needed, candidates))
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

func (b *builder) firstContradiction(ctx context.Context, clauses []clause) (int, bool) {
	b.root = accept
	for i, c := range clauses {
		if b.require(ctx, c) != nil {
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
