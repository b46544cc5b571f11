package precision

import (
	"slices"
	"testing"

	"roadstream/internal/clip/wire"
)

func TestEveryFileIsCalibratedOnAndNoClipJudgesItself(t *testing.T) {
	a, b := []*wire.Clip{{}, {}, {}}, []*wire.Clip{{}}
	fitted, heldOut := alternate([][]*wire.Clip{a, b})
	if !slices.Equal(fitted, []*wire.Clip{a[0], a[2], b[0]}) || !slices.Equal(heldOut, a[1:2]) {
		t.Errorf("got %d clips to fit and %d to judge, or the wrong ones", len(fitted), len(heldOut))
	}
}
