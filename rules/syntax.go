package rules

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A syntax turns the fields of one line, at least one, into a clause's literals.
type syntax func(fields []string) ([]Literal, error)

// neck separates a rule's head from its body.
const neck = ":-"

// syntaxOfHeader reads a DIMACS or WDIMACS header. Its clause count is not
// checked: the published WDIMACS file says 284 and holds 243.
func syntaxOfHeader(fields []string) (syntax, error) {
	malformed := errors.New(`the header must be "p cnf VARIABLES CLAUSES" or "p wcnf VARIABLES CLAUSES TOP"`)
	weighted := len(fields) == 5 && fields[1] == "wcnf"
	if plain := len(fields) == 4 && fields[1] == "cnf"; !plain && !weighted {
		return nil, malformed
	}
	var numbers []uint64
	for _, field := range fields[2:] {
		n, err := strconv.ParseUint(field, 10, 64)
		if err != nil {
			return nil, malformed
		}
		numbers = append(numbers, n)
	}
	if numbers[0] > MaxLabels {
		return nil, fmt.Errorf("%d variables are over the limit of %d labels", numbers[0], MaxLabels)
	}
	if weighted {
		return wdimacs(int(numbers[0]), numbers[2]), nil
	}
	return dimacs(int(numbers[0])), nil
}

// syntaxOfClause recognises a file that has no header by its first clause.
func syntaxOfClause(fields []string) (s syntax, numeric bool) {
	if slices.Contains(fields, neck) {
		return headAndBody, false
	}
	if _, err := strconv.Atoi(fields[0]); err == nil {
		return dimacs(MaxLabels), true
	}
	return readable, false
}

// readable reads both "Ped not PushObj" and "y_0 or not y_28".
func readable(fields []string) ([]Literal, error) {
	var literals []Literal
	for len(fields) > 0 {
		if len(literals) > 0 && len(fields) > 1 && fields[0] == "or" {
			fields = fields[1:]
		}
		negated := len(fields) > 1 && fields[0] == "not"
		if negated {
			fields = fields[1:]
		}
		label, err := namedLabel(fields[0])
		if err != nil {
			return nil, err
		}
		literals = append(literals, Literal{label, negated})
		fields = fields[1:]
	}
	return literals, nil
}

func namedLabel(name string) (int, error) {
	if label, ok := Index(name); ok {
		return label, nil
	}
	if number, ok := strings.CutPrefix(name, "y_"); ok {
		return numberedLabel(number)
	}
	if name == "not" || name == "or" {
		return 0, fmt.Errorf("misplaced %q", name)
	}
	for _, label := range labels {
		if strings.EqualFold(name, label.name) {
			return 0, fmt.Errorf("unknown label %q; did you mean %s?", name, label.name)
		}
	}
	return 0, fmt.Errorf("unknown label %.40q", name)
}

func numberedLabel(number string) (int, error) {
	label, err := strconv.ParseUint(number, 10, 16)
	if err != nil || label >= MaxLabels {
		return 0, fmt.Errorf("%.40q is not a label number from 0 to %d", number, MaxLabels-1)
	}
	return int(label), nil
}

// headAndBody reads "0.0 HEAD :- BODY": the head holds, or something in the body fails.
func headAndBody(fields []string) ([]Literal, error) {
	if slices.Index(fields, neck) != 2 {
		return nil, errors.New(`expected "0.0 HEAD :- BODY"`)
	}
	if _, err := strconv.ParseFloat(fields[0], 64); err != nil {
		return nil, fmt.Errorf("expected a number before the head, found %.40q", fields[0])
	}
	var literals []Literal
	for i, field := range slices.Concat(fields[1:2], fields[3:]) {
		number, negated := strings.CutPrefix(field, "n")
		label, err := numberedLabel(number)
		if err != nil {
			return nil, err
		}
		inBody := i > 0
		literals = append(literals, Literal{label, negated != inBody})
	}
	return literals, nil
}

func dimacs(variables int) syntax {
	return func(fields []string) ([]Literal, error) {
		last := len(fields) - 1
		if last < 0 || fields[last] != "0" {
			return nil, errors.New("a DIMACS clause must be one line that ends in 0")
		}
		var literals []Literal
		for _, field := range fields[:last] {
			number, negated := strings.CutPrefix(field, "-")
			variable, err := strconv.ParseUint(number, 10, 16)
			if err != nil || variable == 0 || int(variable) > variables {
				return nil, fmt.Errorf("%.40q is not a variable from 1 to %d", field, variables)
			}
			literals = append(literals, Literal{int(variable) - 1, negated})
		}
		return literals, nil
	}
}

func wdimacs(variables int, top uint64) syntax {
	clause := dimacs(variables)
	return func(fields []string) ([]Literal, error) {
		weight, err := strconv.ParseUint(fields[0], 10, 64)
		if err != nil {
			return nil, fmt.Errorf("%.40q is not a weight", fields[0])
		}
		if weight < top {
			return nil, fmt.Errorf("weight %d makes a soft clause; a requirement must have the header's top weight, %d", weight, top)
		}
		return clause(fields[1:])
	}
}
