package train

import (
	"slices"
	"testing"

	"roadstream/internal/formats/road"
)

func TestAnchorsArePositiveIgnoredOrBackground(t *testing.T) {
	large, small := road.Box{Corners: [4]float64{0, 0, 0.5, 0.5}}, road.Box{Corners: [4]float64{0.9, 0.9, 0.92, 0.92}}
	anchors := [][4]float64{{0, 0, 50, 45}, {0, 0, 50, 26}, {0, 0, 50, 22}, {0, 0, 50, 19}, {80, 80, 100, 100}, {70, 70, 100, 100}}
	is := truthOf(large)
	if got := assign(anchors, []road.Box{large, small}, 100, 100); !slices.Equal(got, []truth{is, is, ignored, near, is, 0}) {
		t.Errorf("got %x", got)
	}
}
