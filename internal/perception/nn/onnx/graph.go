// Package onnx writes ONNX models (opset 17, IR 8), one operator at a time, and reads what a model declares.
//
// It checks nothing: the runtime that loads a model reports its faults.
package onnx

import "strconv"

// Type is a tensor's element type, numbered as in TensorProto.DataType.
type Type int

// The element types in use.
const (
	Float Type = 1
	Uint8 Type = 2
	Int8  Type = 3
	Int32 Type = 6
	Int64 Type = 7
	Bool  Type = 9
	Half  Type = 10
)

// Value names a tensor in a graph. The empty Value omits an optional input.
type Value string

// Dim is one side of a declared shape: an int, or a string that names a size
// known only when the graph runs. Sides with the same name are equal.
type Dim = any

// Attrs holds an operator's attributes, each an int, []int, Type, float32 or string.
type Attrs map[string]any

// Graph is a model under construction.
type Graph struct {
	name                    string
	inputs, outputs, shapes []declaration
	constants               []constant
	attached                []Attachment
	nodes                   []node
	values                  int
}

type declaration struct {
	value Value
	kind  Type
	dims  []Dim
}

type constant struct {
	value Value
	kind  Type
	shape []int
	data  any // a slice of numbers
}

type node struct {
	op     string
	inputs []Value
	output Value
	attrs  Attrs
}

// New starts an empty graph.
func New(name string) *Graph { return &Graph{name: name} }

// Input declares the graph's next input.
func (g *Graph) Input(name string, kind Type, dims ...Dim) Value {
	g.inputs = append(g.inputs, declaration{Value(name), kind, dims})
	return Value(name)
}

// Output makes v the graph's next output. Without dims its shape is left open.
func (g *Graph) Output(name string, v Value, kind Type, dims ...Dim) {
	g.nodes = append(g.nodes, node{op: "Identity", inputs: []Value{v}, output: Value(name)})
	g.outputs = append(g.outputs, declaration{Value(name), kind, dims})
}

// Declare states v's shape, and returns v. A runtime fuses more operators
// where it knows that two shapes are equal.
func (g *Graph) Declare(v Value, kind Type, dims ...Dim) Value {
	g.shapes = append(g.shapes, declaration{v, kind, dims})
	return v
}

// Floats adds a constant of the given shape; no shape makes a scalar.
// The graph keeps data, without copying it, until Encode.
func (g *Graph) Floats(data []float32, shape ...int) Value {
	return g.Constant(Float, data, shape...)
}

// Attach is Floats for a constant that stays outside the model's bytes, and is fed to it as an input.
// A runtime copies those bytes twice as it loads them, but cannot prepare what it is fed.
func (g *Graph) Attach(data []float32, shape ...int) Value {
	v := g.fresh("attached")
	g.attached = append(g.attached, Attachment{string(v), shape, data})
	return v
}

// Scalar adds a float constant without dimensions.
func (g *Graph) Scalar(x float32) Value { return g.Floats([]float32{x}) }

// Ints adds an int64 constant of the given shape; no shape makes a scalar.
func (g *Graph) Ints(data []int, shape ...int) Value {
	wide := make([]int64, len(data))
	for i, x := range data {
		wide[i] = int64(x)
	}
	return g.Constant(Int64, wide, shape...)
}

// List adds a one-dimensional int64 constant, as shapes and axes are given.
func (g *Graph) List(items ...int) Value { return g.Ints(items, len(items)) }

// Op adds any operator that has one output.
func (g *Graph) Op(op string, attrs Attrs, inputs ...Value) Value {
	output := g.fresh(op)
	g.nodes = append(g.nodes, node{op, inputs, output, attrs})
	return output
}

// Constant adds a slice of numbers whose bytes are those of the given type.
func (g *Graph) Constant(kind Type, data any, shape ...int) Value {
	v := g.fresh("const")
	g.constants = append(g.constants, constant{v, kind, shape, data})
	return v
}

func (g *Graph) fresh(stem string) Value {
	g.values++
	return Value(stem + "_" + strconv.Itoa(g.values))
}
