package eval

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestPartitionAgreesWithASort(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		numbers := make([]float32, 1+random.IntN(30))
		for i := range numbers {
			numbers[i] = float32(random.IntN(12))
		}
		k, sorted := random.IntN(len(numbers)), slices.Sorted(slices.Values(numbers))
		partition(numbers, k)
		if slices.Sort(numbers[k:]); !slices.Equal(numbers[k:], sorted[k:]) {
			t.Fatalf("past %d are %v, want %v", k, numbers[k:], sorted[k:])
		}
	}
}
