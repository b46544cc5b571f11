package output

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

// A forked child has a copy of every descriptor until it starts its program.
func TestAClaimIsFreeThoughItsDescriptorHasACopy(t *testing.T) {
	var first, second Claims
	path := filepath.Join(t.TempDir(), "e.jsonl")
	if err := first.Add(path); err != nil {
		t.Fatal(err)
	}
	for _, folder := range first.folders {
		copied, _ := syscall.Dup(int(folder.Fd()))
		defer os.NewFile(uintptr(copied), "copy").Close()
	}
	first.Release()
	defer second.Release()
	if err := second.Add(path); err != nil {
		t.Error(err)
	}
}
