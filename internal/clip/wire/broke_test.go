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

func TestReadsThePlainListsOfVersion1(t *testing.T) {
	broke := []string{"not Ped not Car", "not Red not Green"}
	message, err := pack.Marshal([]any{[]byte(nil), []any{make([]byte, 4*46), 1, 2, broke}, []any{make([]byte, 4*46), 1, 0, nil}})
	if err != nil {
		t.Fatal(err)
	}
	var seen wire.Detections
	if err := pack.Unmarshal(message, &seen); err != nil || !slices.Equal(seen.Boxes[0].Broke, broke) || seen.Boxes[1].Broke != nil {
		t.Errorf("got %+v, %v", seen, err)
	}
}
