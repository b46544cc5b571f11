package paint

import (
	"math"

	"roadstream/internal/media/picture"
)

const (
	scanRows = 72   // from the highest that the horizon may be to the bottom, closer together far away
	faintest = 0.1  // the least share by which paint outshines the road
	plain    = 0.3  // and the share from which it counts in full
	darkness = 20.0 // grey levels added to the road's, so that noise in the dark is no contrast
)

// mark is where something like paint crosses a row.
type mark struct {
	x, row float64
	slope  float64 // in columns for each row down
	weight float64 // up to 1
	inKey  bool    // or in another picture of the clip

	flankedLeft, flankedRight bool // by its like, as far away as the next stripe of a zebra crossing
}

// findMarks lists the marks of each scanned row, from the top. A line keeps its place in the picture as
// the car drives along it, so every second picture is laid over the key one, which fills in dashes.
func findMarks(pictures []picture.RGB, key int, view View) (rows [][]mark) {
	width, height := pictures[key].Width, float64(pictures[key].Height)
	top := max(3, view.Horizon-2*horizonError*height)
	sums := make([]int32, width+1)
	var found []mark
	for i := range scanRows {
		share := float64(i) / scanRows
		row := int(top + (height-4-top)*share*(1+share)/2)
		scale := max(float64(row)-view.Horizon, 0) + horizonError*height/2
		var marks []mark
		for at := key % 2; at < len(pictures) && row >= 3 && row+3 < int(height); at += 2 {
			sumRow(sums, pictures[at].Pix[3*row*width:])
			// A row cuts a flat line at a glancing angle, which smears it.
			for _, kind := range []struct{ scale, leastSlope float64 }{{scale, 0}, {2*scale + 0.12*height, 2}} {
				found = ridges(found[:0], sums, kind.scale)
				for _, m := range found {
					m.row, m.inKey = float64(row), at == key
					if (view.IsRoad == nil || view.IsRoad(m.x, m.row)) && m.orient(pictures[at], scale) &&
						math.Abs(m.slope) >= kind.leastSlope {
						m.flank(found, scale)
						m.weight /= 1 + math.Abs(float64(at-key))/4 // the car may have turned since
						marks = append(marks, m)
					}
				}
			}
		}
		rows = append(rows, marks)
	}
	return rows
}

// light is twice a pixel's brightness. Blue counts against it, so that yellow shows even in blue shade.
func light(pixel []byte) int32 {
	r, g, b := int32(pixel[0]), int32(pixel[1]), int32(pixel[2])
	return max(0, 2*r+g-b)
}

// sumRow sets sums[x] to the light of the first x pixels.
func sumRow(sums []int32, pixels []byte) {
	var total int32
	for x := 1; x < len(sums); x++ {
		total += light(pixels[3*x-3 : 3*x])
		sums[x] = total
	}
}

// ridges appends the places in a row that are brighter than the road on both sides. Scale is the pixels
// that one camera height covers there.
func ridges(marks []mark, sums []int32, scale float64) []mark {
	// A line is 10 to 20 cm wide, or about a tenth of the camera's height.
	half, gap, side := 1+int(0.02*scale), 2+int(0.08*scale), 2+int(0.2*scale)
	mean := func(from, to int) float64 { return float64(sums[to]-sums[from])/float64(2*(to-from)) + darkness }
	var mass, moment, peak float64
	for x, width := gap+2, len(sums)-1; x+gap+2 <= width; x += half {
		road := mean(max(0, x-gap-side), x-gap)
		core := mean(x-half, x+half)
		if core > (1+faintest)*road {
			road = max(road, mean(x+gap, min(width, x+gap+side)))
		}
		if core > (1+faintest)*road {
			contrast := core/road - 1
			mass, moment, peak = mass+contrast, moment+contrast*float64(x), max(peak, contrast)
		} else if mass > 0 {
			marks = append(marks, mark{x: moment / mass, weight: min(1, peak/plain)})
			mass, moment, peak = 0, 0, 0
		}
	}
	return marks
}

// flank looks among the ridges of a mark's row for others about as bright, 0.6 to 1.4 m away.
func (m *mark) flank(others []mark, scale float64) {
	for _, other := range others {
		if apart := math.Abs(other.x-m.x) / scale; apart > 0.4 && apart < 0.9 && other.weight > 0.6*m.weight {
			m.flankedLeft, m.flankedRight = m.flankedLeft || other.x < m.x, m.flankedRight || other.x > m.x
		}
	}
}

// orient finds a mark's slope from the structure tensor. It reports whether the edges there run one way,
// as those of leaves and gravel do not, and not across the road, as those of shadows mostly do.
func (m *mark) orient(p picture.RGB, scale float64) bool {
	const coherent, flattest = 0.6, 10
	at := func(x, y int) int32 { return light(p.Pix[3*(y*p.Width+x):]) }
	var xx, xy, yy float64
	reach := 3 + int(0.1*scale)
	for y := int(m.row) - 1; y <= int(m.row)+1; y += 2 {
		for x := max(1, int(m.x)-reach); x <= min(p.Width-2, int(m.x)+reach); x += 1 + reach/8 {
			// Sobel's gradient.
			falling, rising := at(x+1, y+1)-at(x-1, y-1), at(x+1, y-1)-at(x-1, y+1)
			dx, dy := float64(2*(at(x+1, y)-at(x-1, y))+falling+rising), float64(2*(at(x, y+1)-at(x, y-1))+falling-rising)
			xx, xy, yy = xx+dx*dx, xy+dx*dy, yy+dy*dy
		}
	}
	spread := math.Hypot(xx-yy, 2*xy)
	m.slope = -2 * xy / (spread + xx - yy)
	return spread > coherent*(xx+yy) && math.Abs(m.slope) < flattest
}
