package watch

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"roadstream/event"
)

// MaxRules is the most that one file may have.
const MaxRules = 64

// Parse reads rules on the named features. An error names the line.
func Parse(text string, features []string) (all []Rule, err error) {
	began := 0 // the line of the last rule
	unfinished := func() error {
		if len(all) > 0 && !all[len(all)-1].hasCondition() {
			return fmt.Errorf("line %d: the rule has no condition: give it labels, or a line that begins with \"when\"", began)
		}
		return nil
	}
	for i, line := range lineBreak.Split(text, -1) {
		line = strings.TrimSpace(comment.ReplaceAllString(line, ""))
		if line == "" {
			continue
		}
		keyword := strings.Fields(line)[0]
		rest := strings.TrimSpace(line[len(keyword):])
		switch keyword = strings.ToLower(strings.TrimSuffix(keyword, ":")); {
		case rest == "":
			err = fmt.Errorf("nothing follows %.40q", keyword)
		case keyword == "rule":
			if err := unfinished(); err != nil {
				return nil, err
			}
			if len(all) == MaxRules {
				err = fmt.Errorf("a file has at most %d rules", MaxRules)
			} else if slices.ContainsFunc(all, func(r Rule) bool { return r.Name == rest }) {
				err = fmt.Errorf("two rules are called %.60q", rest)
			}
			all, began = append(all, Rule{Name: rest}), i+1
		case len(all) == 0:
			err = errors.New(`begin with "rule" and a name`)
		default:
			rule := &all[len(all)-1]
			err = rule.read(keyword, rest, features)
			if needs := rule.needsAgent(features); err == nil && rule.NoAgent && needs != "" {
				err = fmt.Errorf(`a rule with "agent none" is about our own car, so it cannot have %q: it may use ego, source, %s`,
					needs, strings.Join(carQuantities, ", "))
			}
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
	}
	if len(all) == 0 {
		return nil, errors.New("there are no rules")
	}
	return all, unfinished()
}

var (
	lineBreak = regexp.MustCompile(`\r\n?|\n`)
	comment   = regexp.MustCompile(`^\s*#.*|\s#(\s.*|$)`) // so that "Gate #2" can be a name
	token     = regexp.MustCompile(`(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|[\pL_][\pL\d_]*|[<>]=?|[^\s\pZ]`)

	secondsInWords = regexp.MustCompile(`([\d.])(?:sec(?:ond)?s?)?$`)
)

func (r *Rule) read(keyword, rest string, features []string) (err error) {
	if keyword == "agent" && strings.EqualFold(rest, "none") {
		r.NoAgent = true
		return nil
	}
	for _, line := range r.labelLines() {
		if line.keyword == keyword {
			return line.choice.read(rest, line.named)
		}
	}
	switch keyword {
	case "source":
		r.Sources = append(r.Sources, rest)
	case "severity":
		if r.Severity != "" {
			return errors.New(`a rule has one line of "severity"`)
		}
		r.Severity, err = SeverityNamed(rest)
	case "for":
		if r.For > 0 {
			return errors.New(`a rule has one line of "for"`)
		}
		r.For, err = readDuration(rest)
	case "clear":
		if r.ClearAfter > 0 {
			return errors.New(`a rule has one line of "clear after"`)
		}
		r.ClearAfter, err = readDuration(strings.TrimPrefix(strings.ToLower(rest), "after"))
		if err == nil && r.ClearAfter == 0 {
			return errors.New(`"clear after" needs a time over 0`)
		}
	case "when", "or", "and":
		if (keyword == "when") != (len(r.When) == 0) {
			return errors.New(`a rule has one line of "when", and then any of "and" and "or"`)
		}
		p := parser{token.FindAllString(keyword+" "+rest, -1), features}
		return p.formula(&r.When)
	default:
		return fmt.Errorf("a line begins with rule, severity, source, agent, action, location, from, ego, when, and, or, for or clear after, not %.40q", keyword)
	}
	return err
}

// SeverityNamed reads a severity in any case.
func SeverityNamed(text string) (event.Severity, error) {
	if severity := event.Severity(strings.ToLower(text)); slices.Contains(event.Severities(), severity) {
		return severity, nil
	}
	return "", fmt.Errorf("a severity is low, high or critical, not %.40q", text)
}

// readDuration reads such as 0.3s, 300 ms or 2 seconds. A bare number is in seconds.
func readDuration(text string) (time.Duration, error) {
	short := secondsInWords.ReplaceAllString(strings.ToLower(strings.Join(strings.Fields(text), "")), "${1}s")
	duration, err := time.ParseDuration(short)
	if err != nil || duration < 0 {
		return 0, fmt.Errorf("want a time such as 0.3s or 1m30s, not %.40q", strings.TrimSpace(text))
	}
	return duration, nil
}

type parser struct {
	tokens   []string
	features []string
}

// take returns the next token if it is one of those given, and otherwise "".
func (p *parser) take(wanted ...string) (taken string) {
	if len(p.tokens) > 0 && slices.Contains(wanted, strings.ToLower(p.tokens[0])) {
		taken, p.tokens = strings.ToLower(p.tokens[0]), p.tokens[1:]
	}
	return taken
}

func (p *parser) want(what string) error {
	if len(p.tokens) == 0 {
		return fmt.Errorf("want %s at the end", what)
	}
	return fmt.Errorf("want %s, not %.40q", what, p.tokens[0])
}

func (p *parser) formula(f *Formula) error {
	for len(p.tokens) > 0 {
		switch p.take("when", "or", "and") {
		case "":
			if unit := p.take("m", "s", "km", "kmh", "mph", "g"); unit != "" {
				return fmt.Errorf("leave out %q: numbers are in metres and seconds, or in shares of the frame", unit)
			}
			if p.take("for") != "" {
				return errors.New(`put "for" on a line of its own`)
			}
			return p.want(`"and", "or", or a comment's # between spaces`)
		case "when", "or":
			*f = append(*f, nil)
		}
		literals, err := p.comparisons()
		if err != nil {
			return err
		}
		(*f)[len(*f)-1] = append((*f)[len(*f)-1], literals...)
	}
	return nil
}

// comparisons reads a chain such as 0.2 < x < 0.6.
func (p *parser) comparisons() (literals []Literal, err error) {
	left, err := p.sum()
	for err == nil {
		relation := p.take("<", "<=", ">", ">=")
		if relation == "" {
			break
		}
		var right []float64
		right, err = p.sum()
		if err != nil {
			break
		}
		difference := make([]float64, len(left))
		for i := range difference {
			difference[i] = left[i] - right[i]
			if relation[0] == '<' {
				difference[i] = -difference[i]
			}
		}
		weights := difference[:len(p.features)]
		if !slices.ContainsFunc(weights, func(w float64) bool { return w != 0 }) {
			return nil, errors.New("a comparison depends on no feature")
		}
		if slices.ContainsFunc(difference, func(w float64) bool { return !(math.Abs(w) < 1e100) }) {
			return nil, errors.New("a number is too large")
		}
		literals, left = append(literals, Literal{weights, -difference[len(weights)], len(relation) == 2}), right
	}
	if err == nil && len(literals) == 0 {
		err = p.want("< or >")
	}
	return literals, err
}

// sum returns each feature's weight, and then the constant.
func (p *parser) sum() ([]float64, error) {
	sum := make([]float64, len(p.features)+1)
	for sign, first := p.take("+", "-"), true; first || sign != ""; sign, first = p.take("+", "-"), false {
		factor, counted, starred := 1.0, false, false
		if len(p.tokens) > 0 && strings.ContainsAny(p.tokens[0][:1], "0123456789.") {
			var err error
			factor, err = strconv.ParseFloat(p.tokens[0], 64)
			if err != nil {
				return nil, p.want("a number")
			}
			p.tokens, counted = p.tokens[1:], true
			starred = p.take("*") != ""
		}
		term := len(p.features)
		if len(p.tokens) > 0 {
			if i := slices.IndexFunc(p.features, func(name string) bool { return strings.EqualFold(name, p.tokens[0]) }); i >= 0 {
				term, p.tokens = i, p.tokens[1:]
			}
		}
		if term == len(p.features) && (!counted || starred) {
			return nil, p.want("a number or one of " + strings.Join(p.features, ", "))
		}
		if sign == "-" {
			factor = -factor
		}
		sum[term] += factor
	}
	return sum, nil
}
