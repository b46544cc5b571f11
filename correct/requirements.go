package correct

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"roadstream/internal/logic/diagram"
	"roadstream/internal/logic/labelset"
	"roadstream/rules"
)

// ErrContradiction is wrapped by New's error for requirements that admit no label set.
var ErrContradiction = errors.New("the requirements contradict each other")

// maxClash is the most clashing requirements that still make a readable message.
const maxClash = 12

// A requirement holds if any of its parts does.
type requirement struct {
	first part // which is all of it, with up to 64 labels
	rest  []part
	text  string
}

// A part is the literals in one word of a set. It holds if one of the labels in on is on, or one in off is off.
type part struct {
	word    int
	on, off uint64
}

// brokenBy takes a nil scored for all labels. An unscored label could satisfy the requirement.
func (r *requirement) brokenBy(on, scored labelset.Bits) bool {
	if !r.first.brokenBy(on, scored) {
		return false
	}
	for _, p := range r.rest {
		if !p.brokenBy(on, scored) {
			return false
		}
	}
	return true
}

func (p part) brokenBy(on, scored labelset.Bits) bool {
	return (p.on&on[p.word])|(p.off&^on[p.word]) == 0 && (scored == nil || (p.on|p.off)&^scored[p.word] == 0)
}

// translate returns the requirements as masks, and as DIMACS literals for the solvers.
func translate(r *rules.Rules) ([]requirement, [][]int, error) {
	requirements, labels := make([]requirement, r.Len()), r.Vocabulary()
	for i, clause := range r.Clauses() {
		on, off := labelset.NewBits(labels.Len()), labelset.NewBits(labels.Len())
		for _, literal := range clause.Literals() {
			switch label := literal.Label; {
			case label >= labels.Len():
				return nil, nil, fmt.Errorf("line %d: there is no label %s (DIMACS variable %d); a box has %d labels",
					clause.Line(), labels.Name(label), label+1, labels.Len())
			case literal.Negated:
				off.Add(label)
			default:
				on.Add(label)
			}
		}
		requirements[i] = requirement{first: part{0, on[0], off[0]}, text: clause.String()}
		for word := 1; word < len(on); word++ {
			if on[word]|off[word] != 0 {
				requirements[i].rest = append(requirements[i].rest, part{word, on[word], off[word]})
			}
		}
	}
	return requirements, labelset.Clauses(r), nil
}

// contradiction explains unsatisfiable requirements, by a few that clash if it can.
func contradiction(ctx context.Context, r *rules.Rules, clauses [][]int) error {
	written := r.Clauses()
	var lines []string
	for _, i := range diagram.Clash(ctx, clauses, maxClash) {
		lines = append(lines, fmt.Sprintf("line %d (%s)", written[i].Line(), written[i]))
	}
	if len(lines) == 0 {
		return fmt.Errorf("%w: no label set satisfies them all", ErrContradiction)
	}
	return fmt.Errorf("%w: no label set satisfies %s", ErrContradiction, strings.Join(lines, " and "))
}

// A box is one's scores cut at the threshold, with room to correct it.
type box struct {
	on, scored, flipped labelset.Bits
	weights             []float64
	costs               []int64
}

func newBox(labels int) *box {
	return &box{labelset.NewBits(labels), labelset.NewBits(labels), labelset.NewBits(labels),
		make([]float64, labels), make([]int64, labels)}
}

// predict returns a box of the pool.
func (c *Corrector) predict(scores []float32) *box {
	b, threshold := c.boxes.Get().(*box), c.threshold
	if len(scores) != len(b.costs) {
		panic(fmt.Sprintf("correct: %d scores for %d labels", len(scores), len(b.costs)))
	}
	for word := range b.on {
		// NaN is neither over the threshold nor at or under it.
		var on, off uint64
		some := scores[64*word : min(64*word+64, len(scores))]
		for i := len(some) - 1; i >= 0; i-- {
			on = on<<1 | bit(some[i] > threshold)
			off = off<<1 | bit(some[i] <= threshold)
		}
		b.on[word], b.scored[word] = on, on|off
	}
	return b
}

func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}
