package pack_test

import (
	"errors"
	"io"
	"testing"
	"time"

	"roadstream/internal/support/pack"
)

// FuzzMeasure checks that a value's size does not depend on what follows it, and that less of it is torn.
func FuzzMeasure(f *testing.F) {
	message, _ := pack.Marshal(map[string]any{"a": []any{1, 2.5, "text", nil, []byte{1}, time.Unix(1, 0)}})
	f.Add(append(message, 0xc1), uint16(9))
	f.Fuzz(func(t *testing.T, data []byte, cut uint16) {
		size, err := pack.Measure(data)
		if err != nil {
			return
		}
		if again, err := pack.Measure(data[:size]); err != nil || again != size {
			t.Errorf("%d bytes, but alone %d: %v", size, again, err)
		}
		if _, err := pack.Measure(data[:int(cut)%size]); !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("a part of the value gave %v", err)
		}
	})
}
