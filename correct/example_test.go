package correct_test

import (
	"fmt"
	"math"
	"slices"

	"roadstream/correct"
	"roadstream/rules"
)

func Example() {
	corrector, err := correct.New(correct.Options{})
	if err != nil {
		panic(err)
	}
	scores := make([]float32, rules.NumLabels)
	for name, score := range map[string]float32{"Ped": 0.9, "Cyc": 0.6, "Stop": 0.8, "Pav": 0.4} {
		label, _ := rules.Index(name)
		scores[label] = score
	}

	result := corrector.Correct(scores)
	fmt.Println("labels: ", result.Labels)
	fmt.Println("flipped:", result.Flipped)
	fmt.Printf("cost:    %.2f\n", result.Cost)
	// Output:
	// labels:  {Ped Stop Pav}
	// flipped: {Cyc Pav}
	// cost:    0.81
}

// A detector that knows only agents leaves the other labels unscored.
func Example_unscored() {
	corrector, err := correct.New(correct.Options{})
	if err != nil {
		panic(err)
	}
	scores := slices.Repeat([]float32{float32(math.NaN())}, rules.NumLabels)
	car, _ := rules.Index("Car")
	bus, _ := rules.Index("Bus")
	scores[car], scores[bus] = 0.6, 0.8

	fmt.Println(corrector.Correct(scores).Labels, corrector.Broken(scores))
	// Output: {Bus} [not Car not Bus]
}
