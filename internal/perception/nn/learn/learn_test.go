package learn

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"roadstream/internal/perception/nn/mlp"
	"roadstream/rules"
)

var tnorms = []TNorm{Product, Godel, Lukasiewicz}

func literals(r *rules.Rules) (clauses [][]rules.Literal) {
	for _, clause := range r.Clauses() {
		clauses = append(clauses, clause.Literals())
	}
	return clauses
}

func breachOf(t TNorm, scores mlp.Matrix, r *rules.Rules) *Trainer {
	g := NewGraph()
	return g.Minimise(Sum(t.Breach(g.Parameter(scores), literals(r))))
}

func TestValuesWorkedOutOnPaper(t *testing.T) {
	r, _ := rules.Parse(strings.NewReader("not Ped not Car\nnot Ped Cyc Mobike"))
	// In the first row the literals are 0.1, 0.4 and 0.1, 0.2, 0.3. In the second, all hold.
	scores := mlp.Matrix{Rows: 2, Columns: 4, Data: []float32{0.9, 0.6, 0.2, 0.3, 0, 0, 1, 1}}
	for tnorm, want := range map[TNorm]float64{Product: 0.9*0.6 + 0.9*0.8*0.7, Godel: 0.6 + 0.7, Lukasiewicz: 0.5 + 0.4} {
		if got, _ := breachOf(tnorm, scores, r).Gradients(); math.Abs(float64(got)-want) > 1e-6 {
			t.Errorf("%s: got %v, want %v", tnorm, got, want)
		}
	}
}

func TestOnZerosAndOnesEachCountsTheClausesBroken(t *testing.T) {
	random, scores := rand.New(rand.NewPCG(1, 2)), mlp.Zeros(2, rules.NumLabels)
	for _, tnorm := range tnorms {
		loss := breachOf(tnorm, scores, rules.Default())
		for range 100 {
			want, share := 0, random.Float64()
			for row := range scores.Rows {
				var set rules.Set
				for label := range rules.NumLabels {
					if scores.Row(row)[label] = 0; random.Float64() < share {
						scores.Row(row)[label], set = 1, set.With(label)
					}
				}
				want += len(rules.Default().Broken(set))
			}
			if got, _ := loss.Gradients(); got != float32(want) {
				t.Fatalf("%s: got %v, want %d", tnorm, got, want)
			}
		}
	}
}

func checkGradients(t *testing.T, loss *Trainer, step, tolerance float32) {
	t.Helper()
	_, gradients := loss.Gradients()
	for p, parameter := range loss.parameters {
		for i, got := range append([]float32{}, gradients[p]...) {
			at := func(shift float32) float32 {
				defer func(was float32) { parameter.Data[i] = was }(parameter.Data[i])
				parameter.Data[i] += shift
				value, _ := loss.Gradients()
				return value
			}
			if want := (at(step) - at(-step)) / (2 * step); math.Abs(float64(got-want)) > float64(tolerance) {
				t.Fatalf("parameter %d, element %d: got %v, and differences give %v", p, i, got, want)
			}
		}
	}
}

func TestGradientsAgreeWithFiniteDifferences(t *testing.T) {
	random, scores := rand.New(rand.NewPCG(3, 4)), mlp.Zeros(2, rules.NumLabels)
	for row := range scores.Rows {
		for label, place := range random.Perm(rules.NumLabels) { // on a grid, off which the kinks lie
			scores.Row(row)[label] = 0.0071 + float32(place)*0.0236
		}
	}
	for _, tnorm := range tnorms {
		t.Run(string(tnorm), func(t *testing.T) { checkGradients(t, breachOf(tnorm, scores, rules.Default()), 0.001, 0.05) })
	}
}

func TestANetUnderTheFocalLoss(t *testing.T) {
	random, g := rand.New(rand.NewPCG(5, 6)), NewGraph()
	net, x := mlp.New(random, 3, 5, 2), mlp.Matrix{Rows: 2, Columns: 3, Data: []float32{1, -2, 0.5, -1, 0.3, 2}}
	signs, weights := mlp.Matrix{Rows: 2, Columns: 2, Data: []float32{1, -1, -1, 1}}, mlp.Matrix{Rows: 2, Columns: 2, Data: []float32{0.75, 0.25, 0.25, 0}}
	loss := g.Minimise(Focal(g.Net(net, g.Input(x)), g.Input(signs), g.Input(weights)))

	first, second := net.Apply(x.Row(0)), net.Apply(x.Row(1))
	var want float64
	for weighted, right := range map[[2]float64]float32{{0, 0.75}: 1 - mlp.Sigmoid(first[0]), {1, 0.25}: mlp.Sigmoid(first[1]), {2, 0.25}: mlp.Sigmoid(second[0])} {
		want -= weighted[1] * math.Pow(1-float64(right), 2) * math.Log(float64(right))
	}
	if got, _ := loss.Gradients(); math.Abs(float64(got)-want) > 1e-5 {
		t.Errorf("got %v, want %v", got, want)
	}
	checkGradients(t, loss, 0.002, 1e-3)
	for range 600 {
		loss.Step(0.02)
	}
	if got, _ := loss.Gradients(); got > 1e-3 {
		t.Errorf("after training, the loss is %v", got)
	}
}
