package card

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"
)

// compareBytes reads two files of one size, and says which has bytes that the other lacks. A failed copy
// leaves zeros, so those add nothing. What cannot be read is lacking too.
func compareBytes(first, second string) (firstAdds, secondAdds bool) {
	a, errA := os.Open(first)
	if errA != nil {
		return false, true
	}
	defer a.Close()
	b, errB := os.Open(second)
	if errB != nil {
		return true, false
	}
	defer b.Close()
	blockA, blockB := make([]byte, 256<<10), make([]byte, 256<<10)
	for offset := int64(0); cmp.Or(errA, errB) == nil; offset += int64(len(blockA)) {
		var readA, readB int
		readA, errA = a.ReadAt(blockA, offset)
		readB, errB = b.ReadAt(blockB, offset)
		read := min(readA, readB)
		if bytes.Equal(blockA[:read], blockB[:read]) {
			continue
		}
		for i := range read {
			if blockA[i] != blockB[i] {
				firstAdds, secondAdds = firstAdds || blockA[i] != 0, secondAdds || blockB[i] != 0
			}
		}
	}
	failed := func(err error) bool { return err != nil && !errors.Is(err, io.EOF) }
	return firstAdds || failed(errB), secondAdds || failed(errA)
}
