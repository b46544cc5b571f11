package learn

import "roadstream/rules"

// TNorm says to what degree scores satisfy a clause (ROAD-R, section 5).
type TNorm string

// The t-norms.
const (
	Product     TNorm = "product"     // 1 − ∏(1 − v)
	Godel       TNorm = "godel"       // max v
	Lukasiewicz TNorm = "lukasiewicz" // min(1, Σv)
)

// Breach returns, for each row of scores and each clause, one less the degree to which it is
// satisfied. Column i of scores is label i. Its cost grows with the literals.
func (t TNorm) Breach(scores Node, clauses [][]rules.Literal) Node {
	rows, labels := scores.Shape()[0], scores.Shape()[1]
	each := func(scores []float32, do func(at, row int, clause []rules.Literal, values []float32)) {
		var values []float32
		for row := range rows {
			for c, clause := range clauses {
				values = values[:0]
				for _, literal := range clause {
					value := scores[row*labels+literal.Label]
					if literal.Negated {
						value = 1 - value
					}
					values = append(values, value)
				}
				do(row*len(clauses)+c, row, clause, values)
			}
		}
	}
	breach := map[TNorm]func(values, slopes []float32) float32{Product: product, Godel: godel, Lukasiewicz: lukasiewicz}[t]
	var scratch []float32
	zeros := func(n int) []float32 {
		scratch = append(scratch[:0], make([]float32, n)...)
		return scratch
	}
	return Custom([]int{rows, len(clauses)}, func(out []float32, in [][]float32) {
		each(in[0], func(at, _ int, _ []rules.Literal, values []float32) { out[at] = breach(values, zeros(len(values))) })
	}, func(gradient []float32, _ int, in [][]float32, above []float32) {
		each(in[0], func(at, row int, clause []rules.Literal, values []float32) {
			slopes := zeros(len(values))
			breach(values, slopes)
			for i, literal := range clause {
				if literal.Negated {
					slopes[i] = -slopes[i]
				}
				gradient[row*labels+literal.Label] += above[at] * slopes[i]
			}
		})
	}, scores)
}

// Each of these returns 1 − t for a clause's literals, and fills in its slope for each.

func product(values, slopes []float32) float32 {
	before, after := float32(1), float32(1)
	for i, v := range values {
		slopes[i], before = -before, before*(1-v)
	}
	for i := len(values) - 1; i >= 0; i-- { // dividing instead would fail at a value of 1
		slopes[i], after = slopes[i]*after, after*(1-values[i])
	}
	return before
}

func godel(values, slopes []float32) float32 {
	best := 0
	for i, v := range values {
		if v > values[best] {
			best = i
		}
	}
	slopes[best] = -1
	return 1 - values[best]
}

func lukasiewicz(values, slopes []float32) float32 {
	short := float32(1)
	for _, v := range values {
		short -= v
	}
	if short <= 0 {
		return 0
	}
	for i := range slopes {
		slopes[i] = -1
	}
	return short
}
