package rules

import (
	"slices"
	"strings"
)

// Literal says that a label is on or, if negated, that it is off.
type Literal struct {
	Label   int
	Negated bool
}

// String returns the literal in the readable syntax: "Ped" or "not Ped".
func (l Literal) String() string {
	if l.Negated {
		return "not " + Name(l.Label)
	}
	return Name(l.Label)
}

// Clause is one requirement: at least one of its literals must hold.
type Clause struct {
	literals []Literal
	line     int
}

// Literals returns the literals in the order written, without repeats.
func (c Clause) Literals() []Literal { return slices.Clone(c.literals) }

// Line returns the clause's line in its file, from 1.
func (c Clause) Line() int { return c.line }

// String returns the clause in the readable syntax, as in "not Red TL OthTL".
func (c Clause) String() string {
	parts := make([]string, len(c.literals))
	for i, literal := range c.literals {
		parts[i] = literal.String()
	}
	return strings.Join(parts, " ")
}

func (c Clause) holds(labels *Set) bool {
	for _, literal := range c.literals {
		if labels.Has(literal.Label) != literal.Negated {
			return true
		}
	}
	return false
}
