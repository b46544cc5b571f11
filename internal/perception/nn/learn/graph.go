// Package learn trains matrices on gorgonia, which differentiates and runs the graphs.
package learn

import (
	"fmt"
	"math"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"roadstream/internal/perception/nn/mlp"
)

// Node is a value in a graph.
type Node = *G.Node

// Graph is a loss under construction. Its nodes share the memory of the matrices that they are made
// from, so a batch is fed by writing to those. A graph that does not fit together is a bug, and panics.
type Graph struct {
	graph      *G.ExprGraph
	count      int
	parameters []mlp.Matrix
	nodes      G.Nodes // of the parameters
}

// NewGraph starts an empty graph.
func NewGraph() *Graph { return &Graph{graph: G.NewGraph()} }

// Input adds a matrix that is not trained.
func (g *Graph) Input(m mlp.Matrix) Node {
	g.count++ // gorgonia merges nodes of one name
	value := tensor.New(tensor.WithShape(m.Rows, m.Columns), tensor.WithBacking(m.Data))
	return G.NewMatrix(g.graph, tensor.Float32, G.WithShape(m.Rows, m.Columns),
		G.WithValue(value), G.WithName(fmt.Sprint("m", g.count)))
}

// Parameter adds a matrix that is trained.
func (g *Graph) Parameter(m mlp.Matrix) Node {
	node := g.Input(m)
	g.parameters, g.nodes = append(g.parameters, m), append(g.nodes, node)
	return node
}

// Net trains a net, and returns its output for each row of x.
func (g *Graph) Net(net mlp.Net, x Node) Node {
	for i, layer := range net {
		if i > 0 {
			x = Rectify(x)
		}
		x = AddRow(MatMul(x, g.Parameter(layer.Weight)), g.Parameter(layer.Bias))
	}
	return x
}

// Trainer follows a loss downhill by Adam (Kingma and Ba, ICLR 2015).
type Trainer struct {
	Memory
	// MaxNorm clips the norm of the gradient, unless it is 0.
	MaxNorm float64

	machine    G.VM
	parameters []mlp.Matrix
	loss       G.Value
	gradients  []G.Value
}

// Memory is all that Adam carries from step to step. gorgonia's own solver cannot save that.
type Memory struct {
	Steps         int
	Mean, Squares [][]float32
}

// Minimise compiles the graph.
func (g *Graph) Minimise(loss Node) *Trainer {
	t := &Trainer{parameters: g.parameters, gradients: make([]G.Value, len(g.nodes))}
	gradients, err := G.Grad(loss, g.nodes...)
	if err != nil {
		panic(err)
	}
	G.Read(loss, &t.loss)
	for i, gradient := range gradients {
		G.Read(gradient, &t.gradients[i])
		size := len(g.parameters[i].Data)
		t.Mean, t.Squares = append(t.Mean, make([]float32, size)), append(t.Squares, make([]float32, size))
	}
	t.machine = G.NewTapeMachine(g.graph)
	return t
}

// Gradients returns the loss on what the matrices hold now, and its gradient for each parameter.
func (t *Trainer) Gradients() (loss float32, gradients [][]float32) {
	t.machine.Reset()
	if err := t.machine.RunAll(); err != nil {
		panic(err)
	}
	for _, gradient := range t.gradients {
		gradients = append(gradients, floats(gradient))
	}
	return floats(t.loss)[0], gradients
}

// Step changes the parameters once, and returns the loss before that.
func (t *Trainer) Step(rate float64) float32 {
	const forgetMean, forgetSquares = 0.1, 0.001
	loss, gradients := t.Gradients()
	clip := t.clipping(gradients)
	t.Steps++
	steps := float64(t.Steps)
	step := float32(rate * math.Sqrt(1-math.Pow(1-forgetSquares, steps)) / (1 - math.Pow(1-forgetMean, steps)))
	for p, gradient := range gradients {
		mean, squares, values := t.Mean[p], t.Squares[p], t.parameters[p].Data
		for i, slope := range gradient {
			slope *= clip
			// The tiny terms keep both from decaying into subnormal numbers, which are slow.
			mean[i] += forgetMean * (slope - mean[i] + 1e-30)
			squares[i] += forgetSquares * (slope*slope - squares[i] + 1e-30)
			values[i] -= step * mean[i] / (float32(math.Sqrt(float64(squares[i]))) + 1e-8)
		}
	}
	return loss
}

func (t *Trainer) clipping(gradients [][]float32) float32 {
	if t.MaxNorm == 0 {
		return 1
	}
	var sum float64
	for _, gradient := range gradients {
		for _, slope := range gradient {
			sum += float64(slope) * float64(slope)
		}
	}
	return float32(min(1, t.MaxNorm/math.Sqrt(sum)))
}

func floats(v G.Value) []float32 {
	if one, is := v.Data().(float32); is {
		return []float32{one}
	}
	return v.Data().([]float32)
}
