package labelset

import (
	"encoding/binary"
	"math/bits"

	"roadstream/rules"
)

// Bits is a set of any vocabulary's labels that is changed in place, with label i in bit i%64 of word i/64.
type Bits []uint64

// NewBits returns an empty set with room for so many labels.
func NewBits(labels int) Bits { return make(Bits, (labels+63)/64) }

func (b Bits) Has(label int) bool { return b[label>>6]>>(label&63)&1 != 0 }
func (b Bits) Add(label int)      { b[label>>6] |= 1 << (label & 63) }

// Each calls visit with the labels in ascending order.
func (b Bits) Each(visit func(label int)) {
	for i, word := range b {
		for ; word != 0; word &= word - 1 {
			visit(64*i + bits.TrailingZeros64(word))
		}
	}
}

// Set goes through the binary form, since each call of rules.Set.With copies the whole set.
func (b Bits) Set() (set rules.Set) {
	var data [rules.MaxLabels / 8]byte
	for i, word := range b {
		binary.LittleEndian.PutUint64(data[8*i:], word)
	}
	_ = set.UnmarshalBinary(data[:8*len(b)]) // only an oversize set fails
	return set
}

// Pool keeps one copy of each set, for the millions of boxes that share a few.
type Pool map[rules.Set]*rules.Set

// Share returns the pool's copy.
func (p Pool) Share(set rules.Set) *rules.Set {
	shared, known := p[set]
	if !known {
		shared = new(set)
		p[set] = shared
	}
	return shared
}

// Clauses returns requirements as the solvers take them: literal v+1 says that label v is on, and -(v+1) off.
func Clauses(r *rules.Rules) [][]int {
	clauses := make([][]int, r.Len())
	for i, clause := range r.Clauses() {
		for _, literal := range clause.Literals() {
			variable := literal.Label + 1
			if literal.Negated {
				variable = -variable
			}
			clauses[i] = append(clauses[i], variable)
		}
	}
	return clauses
}
