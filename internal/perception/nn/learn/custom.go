package learn

import (
	"fmt"
	"hash"
	"hash/fnv"
	"slices"

	"github.com/chewxy/hm"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// Custom adds an operation on matrices that gorgonia lacks. Forward fills its zeroed output. Backward
// fills the zeroed gradient of one input, given that of the output.
func Custom(shape tensor.Shape, forward func(out []float32, in [][]float32),
	backward func(slopes []float32, input int, in [][]float32, above []float32), inputs ...Node,
) Node {
	return G.Must(G.ApplyOp(&custom{shape.Clone(), len(inputs), forward, backward}, inputs...))
}

type custom struct {
	shape    tensor.Shape
	arity    int
	forward  func(out []float32, in [][]float32)
	backward func(slopes []float32, input int, in [][]float32, above []float32)
}

func (c *custom) Do(values ...G.Value) (G.Value, error) {
	in, out := make([][]float32, len(values)), make([]float32, c.shape.TotalSize())
	for i, value := range values {
		in[i] = floats(value)
	}
	c.forward(out, in)
	return tensor.New(tensor.WithShape(c.shape...), tensor.WithBacking(out)), nil
}

func (c *custom) SymDiff(inputs G.Nodes, _, above Node) (gradients G.Nodes, err error) {
	for i, input := range inputs {
		gradients = append(gradients, Custom(input.Shape(), func(slopes []float32, in [][]float32) {
			c.backward(slopes, i, in[:c.arity], in[c.arity])
		}, nil, append(inputs[:c.arity:c.arity], above)...))
	}
	return gradients, nil
}

func (c *custom) DiffWRT(inputs int) []bool {
	return slices.Repeat([]bool{c.backward != nil}, inputs)
}

func (c *custom) Type() hm.Type {
	matrix := G.TensorType{Dims: 2, Of: tensor.Float32}
	return hm.NewFnType(slices.Repeat([]hm.Type{matrix}, c.arity+1)...)
}

func (c *custom) Hashcode() uint32 {
	h := fnv.New32a()
	c.WriteHash(h)
	return h.Sum32()
}

func (c *custom) Arity() int                                     { return c.arity }
func (c *custom) InferShape(...G.DimSizer) (tensor.Shape, error) { return c.shape.Clone(), nil }
func (c *custom) ReturnsPtr() bool                               { return false }
func (c *custom) CallsExtern() bool                              { return false }
func (c *custom) OverwritesInput() int                           { return -1 }
func (c *custom) WriteHash(h hash.Hash)                          { _, _ = h.Write([]byte(c.String())) }
func (c *custom) String() string                                 { return fmt.Sprintf("custom %p", c) }
