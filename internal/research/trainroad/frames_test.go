//go:build cgo

package main

import (
	"slices"
	"testing"
)

func TestHiddenGroundFollowsWhatIsBesideIt(t *testing.T) {
	row := []float32{0, 1, 0, 1, 0, 0, 0, 0, 1}
	fillIn(row, []bool{true, false, true, false, true, true, true, false, true})
	if want := []float32{1, 1, 1, 1, 0.75, 0.5, 0.25, 0, 0}; !slices.Equal(row, want) {
		t.Errorf("got %v, want %v", row, want)
	}
}
