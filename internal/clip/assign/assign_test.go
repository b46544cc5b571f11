package assign

import (
	"math/rand/v2"
	"testing"
)

func bruteForce(gain []float64, cols int, used uint) float64 {
	if len(gain) == 0 {
		return 0
	}
	best := bruteForce(gain[cols:], cols, used)
	for col, g := range gain[:cols] {
		if used>>col&1 == 0 {
			best = max(best, g+bruteForce(gain[cols:], cols, used|1<<col))
		}
	}
	return best
}

func TestBestAgreesWithBruteForce(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	var solver Solver
	for range 3000 {
		rows, cols := r.IntN(7), r.IntN(7)
		gain := make([]float64, rows*cols)
		for i := range gain {
			gain[i] = float64(r.IntN(9) - 3)
		}
		total, used := 0.0, map[int]bool{}
		for row, col := range solver.Best(gain, rows, cols) {
			if col < 0 {
				continue
			}
			if used[col] || gain[row*cols+col] <= 0 {
				t.Fatalf("%d×%d %v: row %d may not take column %d", rows, cols, gain, row, col)
			}
			total, used[col] = total+gain[row*cols+col], true
		}
		if want := bruteForce(gain, cols, 0); total != want {
			t.Fatalf("%d×%d %v: gained %v, want %v", rows, cols, gain, total, want)
		}
	}
}
