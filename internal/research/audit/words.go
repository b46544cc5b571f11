// Package audit examines requirements, and holds label sets and annotations against them.
package audit

import (
	"encoding/json"
	"strings"

	"roadstream/internal/logic/words"
	"roadstream/rules"
)

// Requirement is a clause as it is shown.
type Requirement struct {
	Line   int    `json:"line"`
	Clause string `json:"clause"`
	Words  string `json:"words"`
}

func describe(v *rules.Vocabulary, clauses []rules.Clause) []Requirement {
	described := make([]Requirement, len(clauses))
	for i, clause := range clauses {
		described[i] = Requirement{clause.Line(), clause.String(), words.Clause(v, clause)}
	}
	return described
}

// Names are labels by their names, in model order.
type Names struct {
	vocabulary *rules.Vocabulary
	set        rules.Set
}

func (n Names) each(say func(label int) string) []string {
	said := []string{}
	for label := range n.set.All() {
		said = append(said, say(label))
	}
	return said
}

// Len returns the number of labels.
func (n Names) Len() int { return n.set.Len() }

// MarshalJSON gives a list of the names.
func (n Names) MarshalJSON() ([]byte, error) { return json.Marshal(n.each(n.vocabulary.Name)) }

// String gives the names as --labels takes them, and then ROAD's in words.
func (n Names) String() string {
	names := strings.Join(n.each(n.vocabulary.Name), ",")
	switch {
	case n.Len() == 0:
		return "no labels"
	case n.vocabulary != rules.ROAD():
		return names
	}
	return names + " (" + strings.Join(n.each(words.Label), ", ") + ")"
}
