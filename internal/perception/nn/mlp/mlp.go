// Package mlp holds small dense networks, and runs them in plain Go. Package learn trains them.
package mlp

import (
	"math"
	"math/rand/v2"
)

// Matrix is in row-major order.
type Matrix struct {
	Rows, Columns int
	Data          []float32
}

// Zeros returns a new matrix.
func Zeros(rows, columns int) Matrix { return Matrix{rows, columns, make([]float32, rows*columns)} }

// Row shares the matrix's memory.
func (m Matrix) Row(i int) []float32 { return m.Data[i*m.Columns : (i+1)*m.Columns] }

// Layer is x·Weight + Bias, where Bias has one row.
type Layer struct{ Weight, Bias Matrix }

// Net is layers with a rectifier between each two.
type Net []Layer

// New returns a net with the given widths, from input to output, drawn as PyTorch draws them.
func New(random *rand.Rand, widths ...int) (net Net) {
	for i, out := range widths[1:] {
		layer := Layer{Zeros(widths[i], out), Zeros(1, out)}
		for _, numbers := range [][]float32{layer.Weight.Data, layer.Bias.Data} {
			for k := range numbers {
				numbers[k] = float32((2*random.Float64() - 1) / math.Sqrt(float64(widths[i])))
			}
		}
		net = append(net, layer)
	}
	return net
}

// Apply returns the output for one input.
func (n Net) Apply(x []float32) []float32 {
	for i, layer := range n {
		y := append([]float32(nil), layer.Bias.Data...)
		for k, value := range x {
			if value > 0 || i == 0 {
				for j, w := range layer.Weight.Row(k) {
					y[j] += value * w
				}
			}
		}
		x = y
	}
	return x
}

// Sigmoid is the logistic function.
func Sigmoid(x float32) float32 { return float32(1 / (1 + math.Exp(float64(-x)))) }
