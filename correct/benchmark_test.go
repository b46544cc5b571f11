package correct_test

import (
	"slices"
	"testing"

	"roadstream/correct"
)

// BenchmarkCorrect times one box, on all the test optima and on only those that
// break a requirement. Each gophersat line also gives its time over the diagram's.
func BenchmarkCorrect(b *testing.B) {
	for _, boxes := range []struct {
		name  string
		cases []optimum
	}{
		{"mix", optima()},
		{"broken", slices.DeleteFunc(optima(), func(o optimum) bool { return o.Violated == 0 })},
	} {
		for _, policy := range policies {
			var diagramSeconds float64
			for _, solver := range solvers {
				b.Run(boxes.name+"/"+string(policy)+"/"+string(solver), func(b *testing.B) {
					seconds := secondsPerBox(b, boxes.cases, correctorsFor(boxes.cases, policy, solver))
					if solver == correct.Diagram {
						diagramSeconds = seconds
					} else if diagramSeconds > 0 {
						b.ReportMetric(seconds/diagramSeconds, "x-diagram")
					}
				})
			}
		}
	}
}

func secondsPerBox(b *testing.B, cases []optimum, correctors []*correct.Corrector) float64 {
	b.ReportAllocs()
	i := 0
	for b.Loop() {
		correctors[i].Correct(cases[i].Scores)
		if i++; i == len(cases) {
			i = 0
		}
	}
	return b.Elapsed().Seconds() / float64(b.N)
}

func BenchmarkBroken(b *testing.B) {
	cases := optima()
	correctors := correctorsFor(cases, correct.Likelihood, correct.Diagram)
	b.ReportAllocs()
	for i := 0; b.Loop(); i = (i + 1) % len(cases) {
		correctors[i].Broken(cases[i].Scores)
	}
}
