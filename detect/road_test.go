//go:build cgo

package detect

import (
	"slices"
	"testing"

	"roadstream/internal/clip/wire"
	"roadstream/internal/logic/labelset"
	"roadstream/internal/perception/nn/inference"
)

func TestWithoutTheRoadModelNoPlaceIsScored(t *testing.T) {
	t.Setenv("HF_HUB_CACHE", t.TempDir())
	t.Setenv("HF_HUB_OFFLINE", "1")
	road, err := openRoad(t.Context(), Options{}, inference.Options{})
	if err != nil {
		t.Fatal(err)
	}
	labels := perceiver{frameDetector: runningNetwork{}, road: road}.describe(wire.Camera{Mount: wire.Forward}).labels
	for name, want := range map[string]bool{"Stop": true, "MovAway": true, "XingFmLft": false, "VehLane": false, "LftPav": false} {
		if got := slices.Contains(labels, labelset.MustIndex(name)); got != want {
			t.Errorf("%s is scored: %v, want %v", name, got, want)
		}
	}
	if _, err := openRoad(t.Context(), Options{RoadFolder: t.TempDir()}, inference.Options{}); err == nil {
		t.Error("an empty folder that the user named was passed over")
	}
}
