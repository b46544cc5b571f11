package roadway

import "roadstream/internal/clip/geom"

// Mask is where the roadway is in one picture, including the ground that people hide.
// Places are shares of the picture's width and height.
type Mask struct {
	rows, columns int
	top           float64 // where the first row begins
	cells         []float32
}

// At is the probability that a point is on the roadway.
func (m *Mask) At(x, y float64) float64 {
	if y < m.top {
		return 0
	}
	left, right, across := between(x, m.columns)
	upper, lower, down := between((y-m.top)/(1-m.top), m.rows)
	along := func(row int) float64 {
		return (1-across)*float64(m.cells[row*m.columns+left]) + across*float64(m.cells[row*m.columns+right])
	}
	return (1-down)*along(upper) + down*along(lower)
}

// between finds the two cells whose middles a place lies between, and how far it is towards the second.
func between(share float64, cells int) (first, second int, towards float64) {
	at := min(max(share*float64(cells)-0.5, 0), float64(cells-1))
	return int(at), min(int(at)+1, cells-1), at - float64(int(at))
}

// Under is the probability that an agent stands on the roadway. It is read along the foot of its box.
func (m *Mask) Under(box geom.Box[float64]) float64 {
	const samples = 5
	sum := 0.0
	for i := range samples {
		sum += m.At(box.Left()+box.Width()*float64(i)/(samples-1), box.Bottom()+0.03*box.Height())
	}
	return sum / samples
}
