package learn

import (
	"fmt"
	"hash"
	"hash/fnv"

	"github.com/chewxy/hm"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// MatMul is the matrix product. gorgonia takes a side of 1 for a vector's, so none may be 1.
func MatMul(a, b Node) Node { return G.Must(G.Mul(a, b)) }

// Add is a + b, for nodes of one shape.
func Add(a, b Node) Node { return G.Must(G.Add(a, b)) }

// Sub is a − b.
func Sub(a, b Node) Node { return G.Must(G.Sub(a, b)) }

// Times is the product of each element of a with that of b.
func Times(a, b Node) Node { return G.Must(G.HadamardProd(a, b)) }

// Scale multiplies by a constant.
func Scale(a Node, factor float32) Node { return G.Must(G.Mul(a, G.NewConstant(factor))) }

// Sum adds up all the elements.
func Sum(a Node) Node { return G.Must(G.Sum(a)) }

// Sigmoid is the logistic function of each element.
func Sigmoid(a Node) Node { return G.Must(G.Sigmoid(a)) }

// Rectify is max(a, 0). Like AddRow, it is several times as quick as gorgonia's own.
func Rectify(a Node) Node {
	return Custom(a.Shape(), func(out []float32, in [][]float32) {
		for i, x := range in[0] {
			if x > 0 {
				out[i] = x
			}
		}
	}, func(slopes []float32, _ int, in [][]float32, above []float32) {
		for i, x := range in[0] {
			if x > 0 {
				slopes[i] = above[i]
			}
		}
	}, a)
}

// AddRow adds a row to each row of a.
func AddRow(a, row Node) Node {
	return Custom(a.Shape(), func(out []float32, in [][]float32) {
		for at := 0; at < len(out); at += len(in[1]) {
			for j, x := range in[1] {
				out[at+j] = in[0][at+j] + x
			}
		}
	}, func(slopes []float32, _ int, _ [][]float32, above []float32) {
		for at := 0; at < len(above); at += len(slopes) {
			for j := range slopes {
				slopes[j] += above[at+j]
			}
		}
	}, a, row)
}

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
	all := make([]bool, inputs)
	for i := range all {
		all[i] = c.backward != nil
	}
	return all
}

func (c *custom) Type() hm.Type {
	types := make([]hm.Type, c.arity+1)
	for i := range types {
		types[i] = G.TensorType{Dims: 2, Of: tensor.Float32}
	}
	return hm.NewFnType(types...)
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
