package learn

import G "gorgonia.org/gorgonia"

// MatMul is the matrix product. gorgonia takes a side of 1 for a vector's, so none may be 1.
func MatMul(a, b Node) Node { return G.Must(G.Mul(a, b)) }

// Add is a + b, for nodes of one shape.
func Add(a, b Node) Node { return G.Must(G.Add(a, b)) }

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

// Map applies a function to each element. It returns its value and its slope.
func Map(a Node, f func(x float32) (value, slope float32)) Node {
	return Custom(a.Shape(), func(out []float32, in [][]float32) {
		for i, x := range in[0] {
			out[i], _ = f(x)
		}
	}, func(slopes []float32, _ int, in [][]float32, above []float32) {
		for i, x := range in[0] {
			_, slope := f(x)
			slopes[i] = slope * above[i]
		}
	}, a)
}

// RowLoss sums to the mean of a loss on each row. That returns its value, and fills in its zeroed slopes.
func RowLoss(a Node, loss func(row int, values, slopes []float32) float64) Node {
	rows, columns := a.Shape()[0], a.Shape()[1]
	return Custom(a.Shape(), func(out []float32, in [][]float32) {
		for row := range rows {
			cells := out[row*columns:][:columns]
			value := loss(row, in[0][row*columns:][:columns], cells)
			clear(cells)
			cells[0] = float32(value / float64(rows))
		}
	}, func(slopes []float32, _ int, in [][]float32, above []float32) {
		for row := range rows {
			cells := slopes[row*columns:][:columns]
			loss(row, in[0][row*columns:][:columns], cells)
			for k := range cells {
				cells[k] *= above[row*columns] / float32(rows)
			}
		}
	}, a)
}

// FocalAlpha is the weight of a label that is on; one that is off has the rest.
const FocalAlpha = 0.25

// Focal sums the sigmoid focal loss with γ = 2 (Lin et al., ICCV 2017). Signs are −1 where a label is
// on and 1 where it is off, and weights multiply each term.
func Focal(logits, signs, weights Node) Node {
	against := Times(logits, signs)
	return Sum(Times(weights, Times(G.Must(G.Square(Sigmoid(against))), G.Must(G.Softplus(against)))))
}
