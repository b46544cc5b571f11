package pipeline

import (
	"strings"
	"testing"

	"roadstream/correct"
	"roadstream/internal/clip/wire"
	"roadstream/rules"
)

func TestTubeMakesTheRunsCorrectorAgain(t *testing.T) {
	own, err := rules.Parse(strings.NewReader("not Car not VehLane\nnot Ped Stop xing Xing\n"))
	if err != nil {
		t.Fatal(err)
	}
	for _, requirements := range []*rules.Rules{rules.Default(), own} {
		first, err := NewCorrector(t.Context(), correct.Options{Rules: requirements, Policy: correct.MD, Threshold: 0.4})
		if err != nil {
			t.Fatal(err)
		}
		clip := wire.Clip{Detector: wire.Detector{Distances: true}}
		first.Stamp(&clip)
		again, err := correctorOf(t.Context(), clip.Corrector)
		if err != nil || again.Identity() != first.Identity() {
			t.Errorf("%s: got %v, %v; want %s", requirements.Name(), again, err, first.Identity())
		}
	}
}
