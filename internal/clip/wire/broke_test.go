package wire_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"roadstream/internal/clip/wire"
	"roadstream/internal/support/pack"
)

func TestAnyRequirementsFitInAClip(t *testing.T) {
	for _, length := range []int{1, 20, 3000} {
		var texts []string
		for i := range 2000 {
			texts = append(texts, fmt.Sprint(i, strings.Repeat("x", length)))
		}
		clip := sample()
		boxes := slices.Repeat(clip.Frames[0].Seen.Boxes[1:], wire.MaxBoxes)
		for i := range boxes {
			boxes[i].Broke = wire.FitBroke(texts[i%50:], len(boxes))
		}
		clip.Frames[0].Seen.Boxes = boxes
		message := marshal(t, clip)
		if got, err := wire.Unmarshal(message); err != nil || !reflect.DeepEqual(got, clip) || len(message) > pack.MaxBytes/wire.ClipLength {
			t.Errorf("texts of %d bytes make a frame of %d: %v", length, len(message), err)
		}
	}
}
