// Package diagram compiles clauses into a reduced ordered binary decision
// diagram (Bryant, 1986), on which hard questions about them take one pass.
//
// Clauses are written as in DIMACS: literal v+1 says that variable v is on, and
// -(v+1) that it is off. Variables are tested in ascending order.
package diagram

import (
	"math"
	"math/big"
	"sync"
)

// A ref is a node's position in its list.
type ref = uint32

// The terminals are the first two nodes of every list.
const (
	reject ref = 0
	accept ref = 1
)

// terminalVariable sorts the terminals below every variable.
const terminalVariable = math.MaxInt32

// A node tests a variable. One that a path skips may take either value.
type node struct {
	variable int32
	off, on  ref
}

// Diagram is the set of assignments that satisfy some clauses: its models.
// It never changes, and is safe for concurrent use.
type Diagram struct {
	nodes []node // all reachable from root, children before parents
	root  ref

	searches sync.Pool // of *search
}

// Size returns the number of nodes, terminals aside.
func (d *Diagram) Size() int { return len(d.nodes) - 2 }

// Satisfiable reports whether there is a model.
func (d *Diagram) Satisfiable() bool { return d.root != reject }

// Count returns the number of models over so many variables, which must include
// all that the clauses mention.
func (d *Diagram) Count(variables int) *big.Int {
	// A node's children do not depend on its variable, so each gives it half its models.
	counts := make([]big.Int, len(d.nodes))
	counts[accept].Lsh(big.NewInt(1), uint(variables))
	for i := 2; i < len(d.nodes); i++ {
		n, count := d.nodes[i], &counts[i]
		count.Rsh(count.Add(&counts[n.off], &counts[n.on]), 1)
	}
	return &counts[d.root]
}
