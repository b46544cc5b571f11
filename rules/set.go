package rules

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"iter"
	"math/bits"
	"strings"
)

// Set is a set of labels below MaxLabels. It is a value: copy it, compare it
// with ==, use it as a map key. The zero value is empty.
type Set struct {
	words [MaxLabels / 64]uint64
}

// Has reports whether the label is in the set.
func (s Set) Has(label int) bool {
	return uint(label) < MaxLabels && s.words[uint(label)/64]>>(uint(label)%64)&1 != 0
}

// With returns the set with the label added. It panics if the label is out of range.
func (s Set) With(label int) Set {
	s.words[uint(label)/64] |= 1 << (uint(label) % 64)
	return s
}

// Without returns the set with the label removed. It panics if the label is out of range.
func (s Set) Without(label int) Set {
	s.words[uint(label)/64] &^= 1 << (uint(label) % 64)
	return s
}

// Len returns the number of labels in the set.
func (s Set) Len() int {
	n := 0
	for _, word := range &s.words {
		n += bits.OnesCount64(word)
	}
	return n
}

// All yields the labels in ascending order.
func (s Set) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range s.words {
			for ; word != 0; word &= word - 1 {
				if !yield(i*64 + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

// String returns the labels' names, as in "{Ped Stop Pav}".
func (s Set) String() string {
	var names []string
	for label := range s.All() {
		names = append(names, Name(label))
	}
	return "{" + strings.Join(names, " ") + "}"
}

// MarshalBinary encodes label i as bit i%8 of byte i/8, without trailing zero bytes.
func (s Set) MarshalBinary() ([]byte, error) {
	var full [MaxLabels / 8]byte
	for i, word := range &s.words {
		binary.LittleEndian.PutUint64(full[8*i:], word)
	}
	return append([]byte{}, bytes.TrimRight(full[:], "\x00")...), nil
}

// UnmarshalBinary replaces the set with the one that MarshalBinary encoded.
func (s *Set) UnmarshalBinary(data []byte) error {
	var full [MaxLabels / 8]byte
	if len(data) > len(full) {
		return fmt.Errorf("a label set of %d bytes is over the limit of %d", len(data), len(full))
	}
	copy(full[:], data)
	for i := range s.words {
		s.words[i] = binary.LittleEndian.Uint64(full[8*i:])
	}
	return nil
}
