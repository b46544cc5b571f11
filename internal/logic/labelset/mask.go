// Package labelset holds sets of labels for code where a rules.Set, which has room for 1,024, would be
// too large or too slow. A Mask has ROAD's 41 in one machine word.
package labelset

import (
	"iter"
	"math/bits"

	"roadstream/rules"
)

// Mask has label i in bit i. Messages and snapshots store it in this form.
type Mask uint64

// All is every label of ROAD.
const All Mask = 1<<rules.NumLabels - 1

// The labels of each group.
var Agents, Actions, Locations = ofGroup(rules.Agent), ofGroup(rules.Action), ofGroup(rules.Location)

func ofGroup(group rules.Group) (m Mask) {
	for label := range rules.NumLabels {
		if rules.GroupOf(label) == group {
			m |= 1 << label
		}
	}
	return m
}

// MaskOf returns the set's labels below 64. Use & All to leave out all those beyond ROAD's.
func MaskOf(set *rules.Set) (m Mask) {
	for label := range set.All() {
		m |= 1 << label
	}
	return m
}

// MustIndex returns the label of a name that the program itself wrote. It panics if there is none.
func MustIndex(name string) int {
	label, ok := rules.Index(name)
	if !ok {
		panic("labelset: no label is named " + name)
	}
	return label
}

func (m Mask) Has(label int) bool { return m>>label&1 != 0 }
func (m Mask) Len() int           { return bits.OnesCount64(uint64(m)) }
func (m Mask) HasOneAgent() bool  { return (m & Agents).Len() == 1 }

// Agent returns the first agent label, or 64 if there is none.
func (m Mask) Agent() int { return bits.TrailingZeros64(uint64(m & Agents)) }

// All yields the labels in ascending order.
func (m Mask) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for rest := m; rest != 0 && yield(bits.TrailingZeros64(uint64(rest))); {
			rest &= rest - 1
		}
	}
}

// Names is never nil, so that JSON shows an empty list.
func (m Mask) Names() []string {
	names := make([]string, 0, m.Len())
	for label := range m.All() {
		names = append(names, rules.Name(label))
	}
	return names
}

func (m Mask) Set() rules.Set { return Bits{uint64(m)}.Set() }
