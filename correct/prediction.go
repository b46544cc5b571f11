package correct

import (
	"encoding/binary"
	"fmt"
	"iter"
	"math/bits"

	"roadstream/rules"
)

const numLabels = rules.NumLabels

// A prediction is a box's scores cut at the threshold. Inside this package a
// label set is one word, with label i in bit i.
type prediction struct {
	on, scored uint64
}

func (c *Corrector) predict(scores []float32) prediction {
	if len(scores) != numLabels {
		panic(fmt.Sprintf("correct: %d scores for %d labels", len(scores), numLabels))
	}
	// NaN is neither over the threshold nor at or under it.
	var on, off uint64
	threshold := c.threshold
	for label := numLabels - 1; label >= 0; label-- {
		on = on<<1 | bit(scores[label] > threshold)
		off = off<<1 | bit(scores[label] <= threshold)
	}
	return prediction{on: on, scored: on | off}
}

func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

func has(word uint64, label int) bool { return word>>label&1 != 0 }

func members(word uint64) iter.Seq[int] {
	return func(yield func(int) bool) {
		for rest := word; rest != 0 && yield(bits.TrailingZeros64(rest)); {
			rest &= rest - 1
		}
	}
}

// setOf goes through the binary form, since each call of With copies the whole set.
func setOf(word uint64) (set rules.Set) {
	var data [8]byte
	binary.LittleEndian.PutUint64(data[:], word)
	_ = set.UnmarshalBinary(data[:]) // only an oversize set fails
	return set
}
