package correct

import "math"

// logitMargin keeps scores away from 0 and 1, where the logit is infinite.
const logitMargin = 1e-6

// logAnchors hold the reciprocal and logarithm of 256 points spread over 1 to 2.
var logAnchors = func() (anchors [256]struct{ inverse, log float64 }) {
	for i := range anchors {
		x := 1 + (float64(i)+0.5)/256
		anchors[i].inverse, anchors[i].log = 1/x, math.Log(x)
	}
	return anchors
}()

// logits sets out[i] to the logit of scores[i], within 1e-13.
//
// 41 calls of math.Log would take longer than the whole shortest path. So the odds
// are split as 2^exponent × anchor × (1+r), and a short series gives ln(1+r).
func logits(out []float64, scores []float32) {
	const mantissaBits, bias = 52, 1023
	for i, score := range scores {
		o := clamp(score, logitMargin)
		odds := math.Float64bits(o / (1 - o))
		exponent := int(odds>>mantissaBits) - bias
		mantissa := math.Float64frombits(odds&(1<<mantissaBits-1) | bias<<mantissaBits)
		anchor := &logAnchors[uint8(odds>>(mantissaBits-8))]
		r := mantissa*anchor.inverse - 1
		r2 := r * r
		out[i] = float64(exponent)*math.Ln2 + anchor.log + (r - r2*(0.5-r*(1.0/3)+r2*0.25))
	}
}

func logit(score float32) float64 {
	var out [1]float64
	logits(out[:], []float32{score})
	return out[0]
}
