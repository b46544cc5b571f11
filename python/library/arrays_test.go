package main

import (
	"math/rand/v2"
	"testing"
	"unsafe"

	"roadstream/correct"
	"roadstream/rules"
)

// Uniform scores are the hardest case: a row needs about ten flips.
func BenchmarkRows(b *testing.B) {
	const rows = 100_000
	in, out := make([]float32, rows*rules.NumLabels), make([]float32, rows*rules.NumLabels)
	random := rand.New(rand.NewPCG(1, 2))
	for i := range in {
		in[i] = random.Float32()
	}
	c, err := correct.New(correct.Options{CorrectBackground: true})
	if err != nil {
		b.Fatal(err)
	}
	job := batch{Rows: rows, Labels: rules.NumLabels, in: unsafe.Pointer(&in[0]), out: unsafe.Pointer(&out[0])}
	job.Corrector.value = &corrector{c, rules.Default(), 0.5}
	for b.Loop() {
		if err := correctRows[float32](b.Context(), job); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.N*rows)/b.Elapsed().Seconds(), "rows/s")
}
