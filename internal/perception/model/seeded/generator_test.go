package seeded

import "testing"

func TestTheSequenceStartsAtItsKnownValue(t *testing.T) {
	got := Fill([]Tensor{{"backbone.conv1.weight", []int{1}, 0, 1}}, 1)["backbone.conv1.weight"].Data[0]
	if got != 0.50139093 {
		t.Errorf("got %v", got)
	}
}
