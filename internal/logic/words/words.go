// Package words says labels, measures and requirements in English.
package words

import (
	"strings"

	"roadstream/rules"
)

// Clause says a clause as people would: "if red, then own traffic light or other traffic light".
func Clause(v *rules.Vocabulary, clause rules.Clause) string {
	var given, then []string
	for _, literal := range clause.Literals() {
		if literal.Negated {
			given = append(given, LabelOf(v, literal.Label))
		} else {
			then = append(then, LabelOf(v, literal.Label))
		}
	}
	switch {
	case len(given)+len(then) == 0:
		return "it names no label, so it never holds"
	case len(given) == 0:
		return "always " + List(then, "or")
	case len(then) > 0:
		return "if " + List(given, "and") + ", then " + List(then, "or")
	case len(given) == 1:
		return "never " + given[0]
	case len(given) == 2:
		return "never both " + List(given, "and")
	default:
		return "never all of " + List(given, "and")
	}
}

// Label says a label. It tells the place from the action, which has the same word.
func Label(label int) string {
	if rules.Name(label) == "xing" {
		return "at a crossing"
	}
	return rules.Words(label)
}

// LabelOf is Label for ROAD's vocabulary. Any other has only its user's names.
func LabelOf(v *rules.Vocabulary, label int) string {
	if v == rules.ROAD() {
		return Label(label)
	}
	return v.Name(label)
}

// List joins items as in "a, b or c".
func List(items []string, conjunction string) string {
	last := len(items) - 1
	if last < 1 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:last], ", ") + " " + conjunction + " " + items[last]
}
