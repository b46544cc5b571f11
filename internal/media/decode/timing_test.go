//go:build cgo

package decode

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestClock(t *testing.T) {
	none := math.NaN()
	for name, c := range map[string]struct{ pts, want []float64 }{
		"wild":      {[]float64{50, 50.1, 3, 50.3}, []float64{0, 0.1, 0.2, 0.3}},
		"none":      {[]float64{none, none, none}, []float64{0, 0.1, 0.2}},
		"last none": {[]float64{5, 5.2, 5.4, none, none}, []float64{0, 0.2, 0.4, 0.6, 0.8}},
		"negative":  {[]float64{-9, -8.9, none}, []float64{0, 0.1, 0.2}},
		"repeated":  {[]float64{0, 0.1, 0.1, 0.3}, []float64{0, 0.1, 0.2, 0.3}},
		"pause":     {[]float64{0, 0.1, 7, none}, []float64{0, 0.1, 7, 7.1}},
		"restarted": {[]float64{50, 50.1, 3, 3.5}, []float64{0, 0.1, 0.2, 0.7}},
	} {
		clock := clock{interval: 0.1}
		var got []float64
		for _, pts := range c.pts {
			got = append(got, clock.offset(pts))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestSamplerHoldsItsRate(t *testing.T) {
	const seconds = 1001
	random := rand.New(rand.NewPCG(1, 2))
	for _, rate := range []float64{5, 10, 12, 15, 24000.0 / 1001, 25, 30000.0 / 1001, 30, 60, 240} {
		for _, jitter := range []float64{0, 0.3} {
			s, taken := newSampler(rate, 12), 0
			for i := range int(math.Round(rate * seconds)) {
				offset := max(0, float64(i)+jitter*(2*random.Float64()-1)) / rate
				if s.takes(math.Round(offset*1000) / 1000) {
					taken++
				}
			}
			if want := int(min(rate, 12) * seconds); taken != want {
				t.Errorf("%v frames/s, jitter %v: took %d, want %d", rate, jitter, taken, want)
			}
		}
	}
}
