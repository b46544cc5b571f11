//go:build cgo

package inference

import "testing"

func TestTheChosenCardIsAmongTheVisibleOnes(t *testing.T) {
	for visible, want := range map[string]string{"3, 5": "5", "GPU-a,GPU-b": "GPU-b", "3": "", "": ""} {
		if got, err := visibleCard(1, visible, true); got != want || (err == nil) != (want != "") {
			t.Errorf("%q gave %q and %v", visible, got, err)
		}
	}
	if got, err := visibleCard(1, "", false); got != "1" || err != nil {
		t.Errorf("got %q and %v", got, err)
	}
}

func TestOnlyFloat32ForgoesTF32(t *testing.T) {
	if single, half := cudaSettings(Options{}), cudaSettings(Options{Half: true}); single["use_tf32"] != "0" || half["use_tf32"] != "" {
		t.Errorf("got %v and %v", single, half)
	}
}
