package diagram

import "math"

// leastProbability stands for 0, so that certainties which clash still have a limit.
const leastProbability = 1e-30

// Nodes lists each node's variable and the places of its two children, off and on. Children come
// first, places 0 and 1 are the terminals reject and accept, and the last node is the root.
func (d *Diagram) Nodes() [][3]int {
	nodes := make([][3]int, d.Size())
	for i, n := range d.nodes[2:] {
		nodes[i] = [3]int{int(n.variable), int(n.off), int(n.on)}
	}
	return nodes
}

// Conditioner finds marginals by weighted model counting (Darwiche, 2003). It serves one goroutine.
type Conditioner struct {
	diagram *Diagram
	logs    [][2]float64 // of each variable's chances of being off, and on
	tested  []float64    // the share of the models whose path tests each variable
	nodes   []weighed
}

type weighed struct {
	logMass float64 // of the node's models
	takesOn float64 // the share of them that has its variable on
	flow    float64 // the share of all models that passes through it
}

// NewConditioner needs a satisfiable diagram, and at least as many variables as it mentions.
func (d *Diagram) NewConditioner(variables int) *Conditioner {
	c := &Conditioner{d, make([][2]float64, variables), make([]float64, variables), make([]weighed, len(d.nodes))}
	c.nodes[reject].logMass = math.Inf(-1)
	return c
}

// Marginals takes the probabilities of independent variables, and gives theirs among the models.
func (c *Conditioner) Marginals(given, marginals []float64) {
	for v, p := range given {
		c.logs[v] = [2]float64{math.Log(max(1-p, leastProbability)), math.Log(max(p, leastProbability))}
	}
	nodes := c.diagram.nodes
	for at := 2; at < len(nodes); at++ {
		n := nodes[at]
		off, on := c.logs[n.variable][0]+c.nodes[n.off].logMass, c.logs[n.variable][1]+c.nodes[n.on].logMass
		odds := math.Exp(-math.Abs(on - off)) // of the lighter side
		w := weighed{logMass: max(off, on) + math.Log1p(odds), takesOn: 1 / (1 + odds)}
		if on < off {
			w.takesOn *= odds
		}
		c.nodes[at] = w
	}

	clear(marginals)
	clear(c.tested)
	c.nodes[c.diagram.root].flow = 1
	for at := len(nodes) - 1; at >= 2; at-- {
		n, w := nodes[at], c.nodes[at]
		on := w.flow * w.takesOn
		c.nodes[n.on].flow += on
		c.nodes[n.off].flow += w.flow - on
		marginals[n.variable] += on
		c.tested[n.variable] += w.flow
	}
	for v, p := range given { // on a path that skips it, a variable keeps its own probability
		marginals[v] = min(marginals[v]+p*max(1-c.tested[v], 0), 1)
	}
}
