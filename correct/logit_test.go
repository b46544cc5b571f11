package correct

import (
	"math"
	"testing"
)

func TestLogitMatchesTheLibrary(t *testing.T) {
	for bits := math.Float32bits(1); bits > math.Float32bits(1e-7); bits -= 1009 {
		score := math.Float32frombits(bits)
		o := min(max(float64(score), logitMargin), 1-logitMargin)
		if got, want := logit(score), math.Log(o/(1-o)); math.Abs(got-want) > 1e-13 {
			t.Fatalf("logit(%v) = %v, want %v", score, got, want)
		}
	}
}
