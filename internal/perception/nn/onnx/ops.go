package onnx

// Add is a + b, with broadcasting.
func (g *Graph) Add(a, b Value) Value { return g.Op("Add", nil, a, b) }

// Sub is a − b, with broadcasting.
func (g *Graph) Sub(a, b Value) Value { return g.Op("Sub", nil, a, b) }

// Mul is a × b, with broadcasting.
func (g *Graph) Mul(a, b Value) Value { return g.Op("Mul", nil, a, b) }

// Div is a / b, with broadcasting. Integers are truncated.
func (g *Graph) Div(a, b Value) Value { return g.Op("Div", nil, a, b) }

// MatMul is the matrix product over the last two axes.
func (g *Graph) MatMul(a, b Value) Value { return g.Op("MatMul", nil, a, b) }

// Relu is max(x, 0).
func (g *Graph) Relu(x Value) Value { return g.Op("Relu", nil, x) }

// Sigmoid is 1 / (1 + exp(−x)).
func (g *Graph) Sigmoid(x Value) Value { return g.Op("Sigmoid", nil, x) }

// Tanh is the hyperbolic tangent.
func (g *Graph) Tanh(x Value) Value { return g.Op("Tanh", nil, x) }

// Cast converts x's elements.
func (g *Graph) Cast(x Value, to Type) Value { return g.Op("Cast", Attrs{"to": to}, x) }

// Reshape gives x a new shape, where 0 keeps a side and −1 takes what is left.
func (g *Graph) Reshape(x Value, shape ...int) Value {
	return g.Op("Reshape", nil, x, g.List(shape...))
}

// Transpose reorders x's axes.
func (g *Graph) Transpose(x Value, perm ...int) Value {
	return g.Op("Transpose", Attrs{"perm": perm}, x)
}

// Concat joins its parts along an axis.
func (g *Graph) Concat(axis int, parts ...Value) Value {
	return g.Op("Concat", Attrs{"axis": axis}, parts...)
}

// Gather picks the entries of x along an axis.
func (g *Graph) Gather(x Value, axis int, indices Value) Value {
	return g.Op("Gather", Attrs{"axis": axis}, x, indices)
}

// Slice keeps the entries from start up to end along an axis.
func (g *Graph) Slice(x Value, axis, start, end int) Value {
	return g.Op("Slice", nil, x, g.List(start), g.List(end), g.List(axis))
}

// Head keeps at most count entries along an axis. The count is a list of one number.
func (g *Graph) Head(x Value, axis int, count Value) Value {
	return g.Op("Slice", nil, x, g.List(0), count, g.List(axis))
}

// Shape lists the sides of x's axes from start up to end.
func (g *Graph) Shape(x Value, start, end int) Value {
	return g.Op("Shape", Attrs{"start": start, "end": end}, x)
}

// Conv is a 2D convolution with no bias and no padding.
func (g *Graph) Conv(x, weight Value) Value { return g.Op("Conv", nil, x, weight) }
