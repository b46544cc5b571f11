package geom

import "testing"

func TestIoU(t *testing.T) {
	square := Box[float64]{0, 0, 2, 2}
	for name, c := range map[string]struct {
		other         Box[float64]
		plain, padded float64
	}{
		"the same":   {square, 1, 1},
		"shifted":    {Box[float64]{1, 1, 3, 3}, 1.0 / 7, 4.0 / 14},
		"touching":   {Box[float64]{2, 0, 4, 2}, 0, 3.0 / 15},
		"apart":      {Box[float64]{5, 5, 6, 6}, 0, 0},
		"a point":    {Box[float64]{1, 1, 1, 1}, 0, 1.0 / 9},
		"inside out": {Box[float64]{2, 2, 0, 0}, 0, 0},
	} {
		if plain, padded := square.IoU(c.other), square.PaddedIoU(c.other, 1); plain != c.plain || padded != c.padded {
			t.Errorf("%s: got %v and %v padded, want %v and %v", name, plain, padded, c.plain, c.padded)
		}
	}
}
