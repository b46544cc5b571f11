// Package watch holds watch rules, which forbid states, and flags the tubes that enter one, or our
// own car. It never changes a label. docs/behaviour.md describes the file.
package watch

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"roadstream/event"
	"roadstream/rules"
)

// Literal says that the sum of Weights times a state's features is over Bound, or if OrEqual, at least that.
type Literal struct {
	Weights []float64
	Bound   float64
	OrEqual bool
}

// Holds is false if a feature that counts is NaN.
func (l Literal) Holds(state []float64) bool {
	var sum float64
	for i, weight := range l.Weights {
		if weight != 0 {
			sum += weight * state[i]
		}
	}
	return sum > l.Bound || l.OrEqual && sum == l.Bound
}

// Formula is in disjunctive normal form: it holds if all the literals of any one conjunction do.
type Formula [][]Literal

// Holds reports whether a state is forbidden.
func (f Formula) Holds(state []float64) bool {
	return slices.ContainsFunc(f, func(conjunction []Literal) bool {
		return !slices.ContainsFunc(conjunction, func(l Literal) bool { return !l.Holds(state) })
	})
}

// Text writes the formula as Parse reads it, with the given text before each "or".
func (f Formula) Text(features []string, beforeOr string) string {
	conjunctions := make([]string, len(f))
	for i, conjunction := range f {
		literals := make([]string, len(conjunction))
		for k, literal := range conjunction {
			literals[k] = literal.text(features)
		}
		conjunctions[i] = strings.Join(literals, " and ")
	}
	return strings.Join(conjunctions, beforeOr+"or ")
}

func (l Literal) text(features []string) string {
	number := func(x float64) string { return strconv.FormatFloat(x+0, 'f', -1, 64) }
	text, sign, relation := "", 0.0, ">"
	for i, weight := range l.Weights {
		switch {
		case weight == 0:
			continue
		case sign == 0: // the first term is made positive
			sign = math.Copysign(1, weight)
			if sign < 0 {
				relation = "<"
			}
		case weight*sign > 0:
			text += " + "
		default:
			text += " - "
		}
		if math.Abs(weight) != 1 {
			text += number(math.Abs(weight)) + " "
		}
		text += features[i]
	}
	if l.OrEqual {
		relation += "="
	}
	return fmt.Sprintf("%s %s %s", text, relation, number(sign*l.Bound))
}

// Rule forbids some states to some tubes, or to our own car.
type Rule struct {
	Name     string
	Sources  []string       // empty means any, as for each choice of labels
	Severity event.Severity // empty means low

	NoAgent bool // the rule is about our own car, and is checked once a frame

	Agents, Actions, Locations Choice
	From                       Choice // locations, one of which the tube has lately had
	Ego                        Choice

	When Formula       // empty if the labels are enough
	For  time.Duration // how long the state must hold
	// ClearAfter is how long it must have stopped holding for the incident to end, if the rule says.
	ClearAfter time.Duration
}

// Text writes the rule as Parse reads it.
func (r Rule) Text(features []string) string {
	text := "rule " + r.Name + "\n"
	if r.Severity.AtLeast(event.High) {
		text += "  severity " + string(r.Severity) + "\n"
	}
	if r.NoAgent {
		text += "  agent none\n"
	}
	for _, line := range r.labelLines() {
		if len(*line.choice) > 0 {
			text += "  " + line.keyword + " " + strings.Join(slices.Concat(*line.choice...), ", ") + "\n"
		}
	}
	for _, source := range r.Sources {
		text += "  source " + source + "\n"
	}
	if len(r.When) > 0 {
		text += "  when " + r.When.Text(features, "\n  ") + "\n"
	}
	if r.For > 0 {
		text += "  for " + r.For.String() + "\n"
	}
	if r.ClearAfter > 0 {
		text += "  clear after " + r.ClearAfter.String() + "\n"
	}
	return text
}

// labelLine is a line of a rule that lists labels.
type labelLine struct {
	keyword string
	choice  *Choice
	named   func(text string) ([]string, error)
}

func (r *Rule) labelLines() []labelLine {
	return []labelLine{
		{"agent", &r.Agents, agentsNamed}, {"action", &r.Actions, labelsOf(rules.Action)},
		{"location", &r.Locations, labelsOf(rules.Location)}, {"from", &r.From, labelsOf(rules.Location)}, {"ego", &r.Ego, egoNamed},
	}
}

func (r *Rule) hasCondition() bool {
	return len(r.When) > 0 || slices.ContainsFunc(r.labelLines(), func(line labelLine) bool { return len(*line.choice) > 0 })
}

// needsAgent returns the first line or quantity of the rule that only an agent has, or "".
func (r *Rule) needsAgent(features []string) string {
	for _, line := range r.labelLines() {
		if line.choice != &r.Ego && len(*line.choice) > 0 {
			return line.keyword + " " + (*line.choice)[0][0]
		}
	}
	for _, quantity := range usedIn(slices.Concat(r.When...), features) {
		if !slices.Contains(carQuantities, quantity) {
			return quantity
		}
	}
	return ""
}

func usedIn(literals []Literal, features []string) (used []string) {
	for _, l := range literals {
		for i, weight := range l.Weights {
			if weight != 0 {
				used = append(used, features[i])
			}
		}
	}
	return used
}
